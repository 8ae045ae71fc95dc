// Putting the chart in place of the text that stands in for it.

findingButtons.forEach((button, index) =>
  button.addEventListener("click", () => {
    choose(index);
    chart.querySelector(".large")?.scrollIntoView({ block: "nearest" });
  }),
);

// A copy in a zip, in Allure or in a mail has no index or bundle beside it.
const home = byId("home");
if (location.pathname.endsWith(`/scenarios/${home.dataset.folder}/timeline.html`)) home.hidden = false;
else home.remove();

byId("inert").remove();
chart.hidden = false;
// On a narrow window the list would push the chart out of sight.
if (innerWidth < 760) byId("findings")?.removeAttribute("open");
byId("top").append(overviewRow(), axisRow());
readAddress();
addEventListener("hashchange", readAddress);
// No shape depends on the chart's height, which changes whenever a section opens.
new ResizeObserver(() => plotWidth() === sight.width || redraw()).observe(chart);
