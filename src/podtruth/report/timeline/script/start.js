// Putting the chart in place of the text that stands in for it.

findingButtons.forEach((button, index) =>
  button.addEventListener("click", () => {
    choose(index);
    chart.querySelector(".large")?.scrollIntoView({ block: "nearest" });
  }),
);

byId("inert").remove();
chart.hidden = false;
// On a narrow window the list would push the chart out of sight.
if (innerWidth < 760) byId("findings")?.removeAttribute("open");
byId("top").append(overviewRow(), axisRow());
readAddress();
addEventListener("hashchange", readAddress);
// No shape depends on the chart's height, which changes whenever a section opens.
new ResizeObserver(() => plotWidth() === sight.width || redraw()).observe(chart);
