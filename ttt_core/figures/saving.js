// Saving a figure at a journal's column width, for the dashboard and the report alike.
const metaOf = ({ layout: { meta: [, title, file, height] } }) => ({ title, file, height }); // as in `saving.py`
const COLUMNS = { "Single column": 89, "Double column": 183 }; // millimetres
const PIXELS_PER_MM = 5, TYPE = 12; // 12 of these pixels are 6.8 points
const DPI = 600, MOST_PIXELS = 30000; // a browser's canvas can be little longer than this
const FONT = "Arial, Helvetica, sans-serif";

function offerSaving(plot) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  const add = (parent, tag, textContent, style) =>
    Object.assign(parent.appendChild(document.createElement(tag)), { textContent, style });
  dialog.style = `max-width:28em;border:1px solid #888;border-radius:8px;font:1rem ${FONT}`;
  add(dialog, "strong", `Save “${metaOf(plot).title}”`, "");
  const button = (parent, text) => add(parent, "button", text, "margin-left:.6em;padding:.2em .8em;font:inherit");
  for (const [name, mm] of Object.entries(COLUMNS)) {
    const row = add(dialog, "p", "", "display:flex;align-items:center;margin:.8em 0");
    const disabled = mm < 100 && isWide(plot.layout);
    add(row, "span", `${name}, ${mm} mm${disabled ? ": too narrow for this figure" : ""}`, "flex:1");
    for (const format of ["PNG", "SVG"]) {
      const choice = Object.assign(button(row, format), { ariaLabel: `${name} ${format}`, disabled });
      choice.onclick = () => dialog.open && (dialog.close(), saveFigure(plot, mm, format.toLowerCase()));
    }
  }
  const last = add(dialog, "p", "", "display:flex;align-items:center;margin:0");
  add(last, "small", `PNG has ${DPI} dpi. SVG can be edited and enlarged.`, "flex:1");
  button(last, "Cancel").onclick = () => dialog.close();
  dialog.onclose = () => dialog.remove();
  dialog.showModal();
}

// Panels side by side, or names along the x axis, would run together in a single column.
function isWide(layout) {
  return layout.xaxis2?.domain?.[0] > 0 || (layout.xaxis?.ticktext?.join("").length ?? 0) > 40;
}

async function saveFigure(plot, mm, format) {
  const { title, file } = metaOf(plot);
  const figure = { ...forPrint(plot, mm * PIXELS_PER_MM), config: { plotGlPixelRatio: 4 } };
  const drawn = await Plotly.toImage(figure, { format: "svg", imageDataOnly: true });
  const svg = new DOMParser().parseFromString(drawn, "image/svg+xml").documentElement;
  const shape = frame(svg, title);
  svg.setAttribute("width", `${mm}mm`);
  svg.setAttribute("height", `${(mm * shape).toFixed(2)}mm`);
  let image = new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
  if (format === "png") image = await asPng(image, mm, shape);
  const href = URL.createObjectURL(image);
  Object.assign(document.createElement("a"), { href, download: `${file}-${mm}mm.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// The figure is laid out again at its printed width, so that its type does not shrink with it.
function forPrint(plot, width) {
  const data = structuredClone(plot.data);
  const layout = { ...structuredClone(plot.layout), width, height: metaOf(plot).height, paper_bgcolor: "#fff" };
  layout.font = { family: FONT, size: TYPE, color: "#222" };
  const { xaxis, yaxis } = layout;
  // A brain keeps its shape, so its height and its nodes follow the width. Its legend stands below it.
  if (yaxis?.scaleanchor && xaxis?.visible === false) {
    const span = ({ range }) => Math.abs(range[1] - range[0]);
    const entries = layout.showlegend ? data.filter((trace) => trace.name && trace.showlegend !== false).length : 0;
    layout.height = (width * span(yaxis)) / span(xaxis) + 40 + 20 * Math.ceil(entries / Math.floor(width / 230));
    const scaled = (size) => (Array.isArray(size) ? size.map(scaled) : (size * width) / 950);
    for (const { marker } of data) if (marker?.size) marker.size = scaled(marker.size);
  }
  if (layout.scene) layout.height = Math.min(layout.height, 0.85 * width);
  // Long names would leave a narrow figure no room for its data.
  if (yaxis?.ticktext?.some((name) => name.length > width / 16)) {
    yaxis.ticktext = yaxis.ticktext.map((name) => lines(name, width / 15).join("<br>"));
    layout.height += 8 * yaxis.ticktext.length;
  }
  for (const axis of Object.keys(layout).filter((key) => key.startsWith("xaxis"))) {
    const title = layout[axis].title;
    if (title?.text) title.text = lines(title.text.replaceAll("<br>", " "), width / 10).join("<br>");
  }
  return { data, layout };
}

function lines(text, length) {
  return text.match(new RegExp(`\\S.{0,${Math.floor(length) - 1}}(?=\\s|$)|\\S+`, "g")) ?? [];
}

// Puts the title above the figure, and takes in any text that runs over its edges. Returns height / width.
function frame(svg, title) {
  document.body.append(svg);
  const own = svg.getBoundingClientRect();
  const texts = [...svg.querySelectorAll(".infolayer text")].map((text) => text.getBoundingClientRect());
  const boxes = [own, ...texts.filter((box) => box.width)];
  svg.remove();
  const left = Math.min(...boxes.map((box) => box.left)) - own.left;
  const width = Math.max(...boxes.map((box) => box.right)) - own.left - left;
  const element = (tag, attributes) => {
    const made = document.createElementNS(svg.namespaceURI, tag);
    Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
    return made;
  };
  const rows = lines(title, width / 9);
  const top = -18 * rows.length - 6, height = own.height - top;
  const type = { "font-family": FONT, "font-size": TYPE + 2, "font-weight": "bold", fill: "#222" };
  rows.forEach((row, place) => {
    svg.appendChild(element("text", { x: left + 8, y: top + 18 * (place + 1), ...type })).textContent = row;
  });
  svg.prepend(element("rect", { x: left, y: top, width, height, fill: "#fff" }));
  svg.setAttribute("viewBox", [left, top, width, height].join(" "));
  return height / width;
}

async function asPng(svg, mm, shape) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(svg) });
  await image.decode();
  const width = Math.round(Math.min((mm / 25.4) * DPI, MOST_PIXELS / shape));
  const canvas = new OffscreenCanvas(width, Math.round(width * shape));
  canvas.getContext("2d", { alpha: false }).drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  const png = await canvas.convertToBlob();
  const header = 33; // bytes: the signature and the IHDR chunk
  return new Blob([png.slice(0, header), resolution((1000 * width) / mm), png.slice(header)], { type: png.type });
}

// A PNG's pHYs chunk, without which a journal's checks and Word take it for 96 dpi.
function resolution(pixelsPerMetre) {
  const bytes = new Uint8Array(21), view = new DataView(bytes.buffer);
  view.setUint32(0, 9);
  bytes.set(new TextEncoder().encode("pHYs"), 4);
  for (const place of [8, 12]) view.setUint32(place, Math.round(pixelsPerMetre));
  bytes[16] = 1; // the unit is the metre
  let crc = -1;
  for (const byte of bytes.subarray(4, 17)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  view.setInt32(17, ~crc);
  return bytes;
}
