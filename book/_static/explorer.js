// Shows one of the views that replication/explorer.py has written into the page.
document.addEventListener("DOMContentLoaded", () => {
  const root = document.getElementById("explorer");
  if (!root) return;
  const views = JSON.parse(root.querySelector("script").textContent);
  const form = root.querySelector("form");

  function offer(name, values, wanted) {
    form.elements[name].replaceChildren(
      ...[...new Set(values)].map((value) => new Option(value, value, false, value === wanted.get(name))),
    );
    return form.elements[name].value;
  }

  function show(wanted) {
    let left = views;
    for (const name of ["task", "LM", "pair"]) {
      const chosen = offer(name, left.map((view) => view[name]), wanted);
      left = left.filter((view) => view[name] === chosen);
    }
    const [{ summary, examples }] = left;
    const kind = offer("kind", Object.keys(examples), wanted);
    root.querySelector("[aria-live]").innerHTML = summary + examples[kind];
  }

  form.addEventListener("change", () => {
    show(new FormData(form));
    history.replaceState(null, "", `?${new URLSearchParams(new FormData(form))}`);
  });
  show(new URLSearchParams(location.search));
});
