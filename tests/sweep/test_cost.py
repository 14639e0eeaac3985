from tlm.sweep.cost import Forecast


def test_a_forecast_follows_the_machines_pace_and_its_workers():
    forecast = Forecast({"first": 100, "second": 200, "third": 400})
    assert forecast.seconds_left(1) is None
    forecast.finish("first", 140)
    forecast.finish("its scoring", 10)
    assert [forecast.seconds_left(workers) for workers in (0, 1, 2, 8)] == [900, 900, 450, 450]


def test_a_skipped_job_does_not_make_the_rest_seem_quick():
    forecast = Forecast({"stored": 1000, "first": 100, "second": 100})
    forecast.skip("stored")
    assert forecast.seconds_left(1) is None
    forecast.finish("first", 50)
    assert forecast.seconds_left(1) == 50
    forecast.finish("second", 50)
    assert forecast.seconds_left(1) is None


def test_a_job_with_no_estimate_counts_as_an_average_one():
    forecast = Forecast({"short": 10, "long": 30, "unknown": None})
    forecast.finish("short", 20)
    assert forecast.seconds_left(1) == 2 * (30 + 20)
