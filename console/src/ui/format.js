// Numbers and names in words.

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const BRIEF = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const SIGNED = new Intl.NumberFormat("en", {
  minimumFractionDigits: 1,
  maximumFractionDigits: 1,
  signDisplay: "exceptZero",
});

export const NONE = "–";
export const whole = WHOLE.format;
export const brief = BRIEF.format;

/** @param {number} value */
export function signed(value) {
  return SIGNED.format(value).replace("-", "−");
}

/** @param {number} number @param {string} one */
export function count(number, one, many = `${one}s`) {
  return `${whole(number)} ${number === 1 ? one : many}`;
}

/** @param {number | null | undefined} share */
export function percent(share) {
  return share == null ? NONE : `${Number((share * 100).toFixed(1))}%`;
}

/** A probability, rounded down as the server's sentences do it. @param {number | null | undefined} value */
export function chance(value) {
  if (value == null) return NONE;
  if (value < 0.001) return "below 0.1%";
  return value < 0.999 ? `${(Math.floor(value * 1000) / 10).toFixed(1)}%` : "above 99.9%";
}

/** @param {number[]} interval */
export function range(interval) {
  return interval.map(percent).join(" to ");
}

/** A measured share. @param {number | null | undefined} share @param {number[] | null} [interval] */
export function measured(share, interval) {
  return interval ? `${percent(share)} (${range(interval)})` : percent(share);
}

/** @param {number} metres */
export function distance(metres) {
  return metres < 1000 ? `${whole(metres)} m` : `${brief(metres / 1000)} km`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 120) return `${whole(seconds)} s`;
  if (seconds < 7200) return `${whole(seconds / 60)} min`;
  return seconds < 172_800 ? `${whole(seconds / 3600)} h` : `${brief(seconds / 86_400)} days`;
}

/** @param {Place} place */
export function coordinates({ lat, lon }) {
  const degrees = (/** @type {number} */ value) => `${Math.abs(value).toFixed(4)}°`;
  return `${degrees(lat)}${lat < 0 ? "S" : "N"} ${degrees(lon)}${lon < 0 ? "W" : "E"}`;
}

/** A name from the API, such as `list_keys`, as a label. @param {string} name */
export function words(name) {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}

/** @param {string} text */
export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");
}

/** @type {Record<Api["Method"], string>} */
export const METHODS = {
  evidence: "Evidence",
  naive_bayes: "Naive Bayes",
  alpha_filter: "Alpha filter",
  hausdorff: "Hausdorff distance",
  dtw: "Dynamic time warping",
  lcss: "Longest common subsequence",
  edr: "Edit distance",
  p2t: "Point to trajectory",
  exact_key: "Exact key",
  jaro_winkler: "Jaro-Winkler",
};
