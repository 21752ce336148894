// A figure's camera button offers the journal widths of saving.js, in place of Plotly's own snapshot.
document.addEventListener(
  "click",
  (event) => {
    const camera = event.target.closest('.modebar-btn[data-title^="Download plot"]');
    if (!camera) return;
    event.stopPropagation();
    offerSaving(camera.closest(".js-plotly-plot"));
  },
  { capture: true },
);

// Streamlit remembers a theme only for the path at which the tab was opened. Give it to every page's path.
const PATHS = new URL(import.meta.url).searchParams.get("paths").split(",");
const store = Storage.prototype.setItem;
Storage.prototype.setItem = function (key, value) {
  const version = key.match(/^stActiveTheme-.*(-v\d+)$/)?.[1];
  if (version) PATHS.forEach((path) => store.call(this, `stActiveTheme-/${path}${version}`, value));
  store.call(this, key, value);
};

// A page writes its choices into the address one by one, and Streamlit makes each a step of the history.
// Back should undo a whole click, so only the first change after one gets a step.
let acted = false;
for (const kind of ["pointerdown", "keydown"]) addEventListener(kind, () => (acted = true), { capture: true });
const push = history.pushState.bind(history);
history.pushState = (...step) => {
  acted ? push(...step) : history.replaceState(...step);
  acted = false;
};
