"use strict";
const data = JSON.parse(document.getElementById("figures").textContent);
const waiting = new Set(document.querySelectorAll(".plot"));

function draw(plot) {
  if (!waiting.delete(plot)) return;
  const { traces, layout } = data.figures[plot.dataset.number];
  const look = { width: plot.clientWidth, paper_bgcolor: "#fff", font: { size: 12, color: "#222" } };
  // Plotly writes into what it is given, and figures share traces.
  const own = traces.map((place) => structuredClone(data.traces[place]));
  Plotly.newPlot(plot, own, { ...layout, ...look }, { ...data.config, displayModeBar: false });
}

// Hundreds of figures would freeze the page, so each is drawn as it comes near, or for printing.
const near = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && draw(entry.target)),
  { rootMargin: "1500px" },
);
waiting.forEach((plot) => near.observe(plot));
addEventListener("beforeprint", () => waiting.forEach(draw));

document.addEventListener("click", ({ target }) => {
  if (!target.matches("figcaption button")) return;
  const plot = target.closest("figure").querySelector(".plot");
  draw(plot);
  offerSaving(plot);
});
