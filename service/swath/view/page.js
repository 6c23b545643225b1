"use strict";
const COLOURS = ["#3cff5a", "#ff9600", "#ff46dc", "#ffff46", "#ff3c3c", "#8ca0ff"];
const $ = (id) => document.getElementById(id);
const colourOf = (number) => COLOURS[number % COLOURS.length];
let shown = null;

function trace(pen, points, colour, closed) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  if (closed) pen.closePath();
  pen.strokeStyle = colour;
  pen.stroke();
}

function write(pen, text, x, y, colour) {
  pen.strokeStyle = "#000";
  pen.strokeText(text, x, y);
  pen.fillStyle = colour;
  pen.fillText(text, x, y);
}

function drawPicture() {
  if (!shown) return;
  const { line, image, corners, tiles, classes } = shown;
  const canvas = $("picture"), scale = 1920 / Math.max(line.width, line.height);
  [canvas.width, canvas.height] = [line.width * scale, line.height * scale];
  const pen = canvas.getContext("2d"), fit = (points) => points.map(([x, y]) => [x * scale, y * scale]);
  if (image) pen.drawImage(image, 0, 0, canvas.width, canvas.height);
  pen.lineWidth = 2.5;
  pen.font = "bold 19px sans-serif";
  for (const [left, top, right, bottom, tileScale] of $("tiles").checked ? tiles : []) {
    trace(pen, fit([[left, top], [right, top], [right, bottom], [left, bottom]]), "#00e1ff", true);
    write(pen, `×${tileScale.toFixed(2)}`, left * scale + 8, top * scale + 24, "#00e1ff");
  }
  line.detections.forEach((box, row) => {
    const points = fit(corners[row]), colour = colourOf(classes.indexOf(box.label));
    if ($("boxes").checked) trace(pen, points, colour, true);
    const top = Math.min(...points.map((point) => point[1]));
    if ($("ids").checked && box.track_id) write(pen, box.track_id, box.cx * scale - 10, top - 4, "#fff");
  });
}

function drawMap({ line, paths }) {
  const canvas = $("map"), pen = canvas.getContext("2d"), side = canvas.width;
  pen.clearRect(0, 0, side, side);
  pen.lineWidth = 3;
  pen.font = "26px sans-serif";
  if (!line.footprint) return write(pen, "The map needs a full pose, with position and yaw.", 50, side / 2, "#9aa5af");
  const { lat, lon } = line.pose;
  const metres = ([y, x]) => [(((x - lon + 540) % 360) - 180) * 111320 * Math.cos((lat * Math.PI) / 180), (lat - y) * 111130];
  const outline = line.footprint.map(metres);
  const tracks = paths.map((path) => ({ ...path, points: path.points.map(metres) }));
  // Toward the horizon a footprint runs for kilometres, so only its near part sets the scale.
  const reach = 6 * Math.min(...outline.map((point) => Math.hypot(...point)));
  const all = [[0, 0], ...outline.filter((p) => Math.hypot(...p) <= reach), ...tracks.map((t) => t.points.at(-1))];
  const [[west, east], [north, south]] = [0, 1].map((axis) =>
    [Math.min, Math.max].map((extreme) => all.reduce((best, p) => extreme(best, p[axis]), 0)));
  const scale = (0.86 * side) / Math.max(east - west, south - north, 10);
  const place = ([x, y]) => [side / 2 + (x - (west + east) / 2) * scale, side / 2 + (y - (north + south) / 2) * scale];
  const dot = (point, radius, colour) => {
    pen.beginPath();
    pen.arc(...place(point), radius, 0, 2 * Math.PI);
    pen.fillStyle = colour;
    pen.fill();
  };
  trace(pen, outline.map(place), "#00e1ff", true);
  pen.fillStyle = "#00e1ff14";
  pen.fill();
  for (const track of tracks) {
    trace(pen, track.points.map(place), colourOf(track.class) + "90");
    dot(track.points.at(-1), 4, colourOf(track.class));
  }
  dot([0, 0], 9, "#fff");
  const bar = 10 ** Math.floor(Math.log10(side / 2.5 / scale));
  trace(pen, [[20, side - 18], [20 + bar * scale, side - 18]], "#fff");
  write(pen, `${bar} m`, 20, side - 30, "#fff");
  write(pen, "N ↑", side - 64, 38, "#fff");
}

function fill(id, rows) {
  $(id).replaceChildren();
  for (const { cells, colour } of rows) {
    const row = $(id).insertRow();
    for (const cell of cells) row.insertCell().textContent = cell;
    row.cells[0].style.color = colour ?? "";
  }
}

function describe({ line, classes, rate, delay_ms, dropped, errors }) {
  const { plan, pose = {}, estimate } = line;
  const value = (number, unit, digits = 0) => (number == null ? "–" : `${number.toFixed(digits)}${unit}`);
  $("source").textContent = line.source;
  $("status").textContent = "frame" in line ? `frame ${line.frame}, ${value(line.time_s, " s", 1)}` : "";
  const counts = new Map(Object.entries(line.counts));
  fill("counts", classes.map((name, number) => ({
    cells: [name, line.detections.filter((box) => box.label === name).length, counts.get(name) ?? 0],
    colour: colourOf(number),
  })).filter(({ cells }) => cells[1] || cells[2]));
  fill("figures", [
    ["rate", value(rate, " frames/s", 1)],
    ["delay", value(delay_ms, " ms")],
    ["dropped", dropped],
    ["errors", errors],
    ["altitude, pitch", `${value(pose.altitude_m, " m")}, ${value(pose.pitch_deg, "°")}`],
    ...(estimate ? [["estimated from cars", `${value(estimate.altitude_m, " m")}, ${value(estimate.pitch_deg, "°")}`]] : []),
    ["plan", `${plan.mode}, ${value(plan.pixels / 1e6, " MP", 1)}`],
  ].map((cells) => ({ cells })));
  $("note").textContent = plan.reason ? `Full grid: ${plan.reason}.` : "";
}

async function follow() {
  for (let after = 0; ; ) {
    try {
      const state = await (await fetch(`state?after=${after}`)).json();
      after = state.line || state.frames >= after ? state.frames : 0;
      if (!state.line) {
        $("status").textContent = "waiting for a frame";
        continue;
      }
      if (state.picture) {
        state.image = new Image();
        state.image.src = `data:image/jpeg;base64,${state.picture}`;
        await state.image.decode();
      }
      shown = state;
      drawPicture();
      drawMap(state);
      describe(state);
      await new Promise((next) => setTimeout(() => requestAnimationFrame(next), 60));
    } catch (error) {
      if (!(error instanceof TypeError && /fetch|load/i.test(error.message))) console.error(error);
      $("status").textContent = "the run has ended";
      await new Promise((next) => setTimeout(next, 1000));
    }
  }
}

for (const id of ["boxes", "ids", "tiles"]) $(id).onchange = drawPicture;
follow();
