from tlm.pipeline.cost import Forecast, Work


def test_a_forecast_follows_the_machines_pace_and_its_workers():
    forecast = Forecast({"first": 100, "second": 200, "third": 400})
    assert forecast.seconds_left(1) is None
    forecast.finish("first", 150)
    assert [forecast.seconds_left(workers) for workers in (0, 1, 2, 8)] == [900, 900, 450, 450]


def test_scoring_one_short_head_many_times_does_not_make_the_long_jobs_seem_slow():
    scorings = [f"scoring {n}" for n in range(12)]
    forecast = Forecast({"head": 60, "fine-tuning": 1200} | dict.fromkeys(scorings, 0))
    forecast.finish("head", 60)
    assert forecast.seconds_left(1) == 1200
    for name, seconds in zip(scorings, [5, 15] * 5, strict=False):
        forecast.finish(name, seconds)
    assert forecast.seconds_left(1) == 1200 + 2 * 10


def test_a_skipped_job_does_not_make_the_rest_seem_quick():
    forecast = Forecast({"stored": 1000, "first": 100, "second": 100})
    forecast.skip("stored")
    assert forecast.seconds_left(1) is None
    forecast.finish("first", 50)
    assert forecast.seconds_left(1) == 50
    forecast.finish("second", 50)
    assert forecast.seconds_left(1) is None


def test_one_trial_serves_all_work_of_its_kind_on_as_many_threads():
    rates = iter([2.0, 3.0, 5.0])
    short, long = (Work("training", "a kind", words, lambda: next(rates)) for words in (10, 1000))
    assert [short.seconds(1), long.seconds(1), long.seconds(2)] == [20, 2000, 3000]
