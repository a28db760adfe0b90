// Choosing a window on the chart, and refusing a file that is too large before it is sent.

const picker = document.querySelector("[data-picker]");
if (picker) {
  const chart = picker.querySelector(".column-chart svg");
  const bars = [...chart.querySelectorAll("rect")];
  const field = (name) => picker.elements[name];
  const dayAt = ({ clientX }) => {
    const { left, width } = chart.getBoundingClientRect();
    return bars[Math.max(0, Math.min(bars.length - 1, Math.floor(((clientX - left) / width) * bars.length)))].dataset.key;
  };
  const paint = () => {
    for (const bar of bars) {
      for (const name of ["baseline", "current"]) {
        const [from, to] = [field(`${name}_from`).value, field(`${name}_to`).value];
        bar.classList.toggle(name, Boolean(from) && from <= bar.dataset.key && bar.dataset.key <= to);
      }
    }
  };
  let anchor = null;
  const stretch = (event) => {
    if (!anchor) return;
    const name = field("choosing").value;
    [field(`${name}_from`).value, field(`${name}_to`).value] = [anchor, dayAt(event)].sort();
    paint();
  };
  // A drag marks a window, and so do two taps: the first leaves the anchor in place.
  let tapped = false;
  chart.onpointerdown = (event) => {
    tapped = Boolean(anchor);
    anchor ??= dayAt(event);
    chart.setPointerCapture(event.pointerId);
    stretch(event);
  };
  chart.onpointermove = (event) => event.buttons && stretch(event);
  chart.onpointercancel = () => (anchor = null);
  chart.onpointerup = (event) => {
    if (!tapped && anchor === dayAt(event)) return;
    anchor = null;
    field("choosing").value = "current";
  };
  picker.oninput = () => {
    anchor = null;
    paint();
  };
  picker.querySelector("[data-needs-script]").hidden = false;
}

for (const input of document.querySelectorAll("input[data-most-bytes]")) {
  input.onchange = () => {
    const size = [...input.files].reduce((sum, file) => sum + file.size, 0);
    input.setCustomValidity(size > input.dataset.mostBytes ? input.dataset.tooLarge : "");
    input.reportValidity();
  };
}
