import { element } from "./dom.js";
import { number } from "./format.js";

/**
 * Heights are logarithmic, since one bar usually holds nearly everything.
 * `name(bar)` describes a bar, `tick(bar)` goes under it, and `link(bar)` is where it leads.
 */
export function histogram(bars, { name, tick, link, tone = () => "sure" }) {
  const highest = Math.log1p(Math.max(1, ...bars.map((bar) => bar.count)));
  const columns = bars.map((bar) => {
    const title = `${name(bar)}: ${number(bar.count)}`;
    const height = `${(88 * Math.log1p(bar.count)) / highest}%`;
    const href = bar.count ? link?.(bar) : null;
    return element(
      `${href ? "a" : "div"}.bar.${tone(bar)}`,
      { href, title, "aria-label": title },
      element("span.count", bar.count ? compact.format(bar.count) : ""),
      element("span.fill", { style: { height } }),
      element("span.tick", tick(bar)),
    );
  });
  return element("div.histogram", columns);
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** A bar that grows right for a match and left against it. `share` runs from -1 to 1. */
export function balance(share, label) {
  const style = { width: `${50 * Math.abs(share)}%` };
  const track = element("span.track", element(`span.${share < 0 ? "against" : "for"}`, { style }));
  return element("span.balance", track, element("span.figure", label));
}
