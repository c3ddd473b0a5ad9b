export const number = (value) => value.toLocaleString("en");

export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Never rounds a doubt away to 0% or 100%. */
export function percent(share) {
  const whole = Math.round(share * 100);
  if (whole === 100 && share < 1) return ">99%";
  return whole === 0 && share > 0 ? "<1%" : `${whole}%`;
}

export const baseName = (key) => key.split("/").at(-1);

export const titleOf = ({ spec: { inputs } }) =>
  inputs.slice(0, 3).map(baseName).join(" + ") +
  (inputs.length > 3 ? ` and ${number(inputs.length - 3)} more` : "");

export const when = (time) =>
  new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export function took({ started, finished }) {
  if (!started || !finished) return "";
  const seconds = (new Date(finished) - new Date(started)) / 1000;
  return seconds < 100 ? `${seconds.toFixed(1)} s` : `${Math.round(seconds / 60)} min`;
}
