"use strict";

const unitsPerPoint = 10;

function resize(svg, width, height, zoom = 1) {
  svg.setAttribute("viewBox", `0 0 ${width * unitsPerPoint} ${height * unitsPerPoint}`);
  svg.setAttribute("width", `${width * zoom}pt`);
  svg.setAttribute("height", `${height * zoom}pt`);
}

// On a narrow screen, a grid of panels takes fewer columns rather than shrink beyond reading.
for (const figure of document.querySelectorAll("[data-cells]")) {
  const leastScale = 0.6;
  const pixelsPerPoint = 4 / 3;
  const { Count, Columns, Pitch, LegendWidth } = JSON.parse(figure.dataset.cells);
  const svg = figure.querySelector("svg");
  const panels = [...svg.children].slice(-Count);
  const { e: left, f: top } = panels[0].transform.baseVal[0].matrix;
  const above = svg.viewBox.baseVal.height / unitsPerPoint - Math.ceil(Count / Columns) * Pitch.Y;
  const reflow = () => {
    const columns = Math.max(1, Math.min(Columns, Math.floor(figure.clientWidth / (leastScale * pixelsPerPoint * Pitch.X))));
    panels.forEach((panel, i) => {
      const [x, y] = [(i % columns) * Pitch.X, Math.floor(i / columns) * Pitch.Y];
      panel.setAttribute("transform", `translate(${left + x * unitsPerPoint} ${top + y * unitsPerPoint})`);
    });
    resize(svg, Math.max(columns * Pitch.X, LegendWidth), above + Math.ceil(Count / columns) * Pitch.Y);
  };
  reflow();
  addEventListener("resize", reflow);
}

// Rearranges the corner plot for the ticked parameters, by the rules of corner.go.
function arrange(svg, layout, chosen) {
  const n = chosen.length;
  const origin = (row, column) => [layout.Left + column * layout.Pitch, layout.Top + layout.Cell + row * layout.Pitch];
  const legendX = origin(0, Math.min(n, layout.LegendColumn))[0] + 16;
  for (const part of svg.querySelectorAll("[data-part]")) {
    const [kind, ...variables] = part.dataset.part.split(" ");
    const [i, j] = variables.map((v) => chosen.indexOf(Number(v)));
    const at = {
      cell: i >= 0 && j >= 0 && origin(i, j),
      bottom: i >= 0 && origin(n - 1, i),
      left: i > 0 && origin(i, 0),
      legend: n > 0 && [legendX, layout.Top],
    }[kind];
    part.setAttribute("display", at ? "inline" : "none");
    if (at) part.setAttribute("transform", `translate(${at[0] * unitsPerPoint} ${at[1] * unitsPerPoint})`);
  }
  const [right, bottom] = origin(n - 1, n);
  const width = Math.max(right + 8, legendX + layout.LegendWidth);
  const height = bottom + layout.Bottom;
  const zoom = Math.max(1, Math.min(1.8, 520 / (n * layout.Pitch)));
  resize(svg, width, height, zoom);
}

const picker = document.getElementById("picker");
if (picker) {
  const boxes = [...picker.querySelectorAll("input")];
  const update = () =>
    arrange(picker.parentNode.querySelector("svg"), JSON.parse(picker.dataset.layout), boxes.flatMap((box, i) => (box.checked ? [i] : [])));
  picker.addEventListener("change", update);
  for (const button of picker.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      for (const box of boxes) box.checked = button.value === "all";
      update();
    });
  }
  picker.hidden = false;
  update();
}

for (const button of document.querySelectorAll("button.save")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    const figure = button.closest("figure");
    const svg = figure.querySelector("svg").cloneNode(true);
    for (const part of svg.querySelectorAll('[display="none"]')) part.remove();
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" }));
    link.download = `${figure.dataset.name}.svg`;
    link.click();
  });
}
