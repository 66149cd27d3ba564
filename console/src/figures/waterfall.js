import { html } from "htm/preact";
import { signed } from "../ui/format.js";

/** @type {Record<Api["PartKind"], string>} */
const PARTS = {
  prior: "Starting odds",
  time_and_distance: "Times and distances",
  shared_places: "Places in common",
  activity: "When they are active",
  altitude: "Altitudes",
  attributes: "Attributes",
  look_alikes: "Look-alikes in this data",
  rivals: "Other candidates",
  doubt: "Doubt about the query or clock",
};

/** Each part starts where the last ended, and together they reach the score. @param {Api["Part"][]} parts @param {number} score */
export function waterfall(parts, score) {
  let sum = 0;
  const steps = parts.map(({ kind, weight_bits }) => {
    const look = kind === "prior" ? "prior" : weight_bits > 0 ? "for" : "against";
    return { label: PARTS[kind], look, from: sum, to: (sum += weight_bits) };
  });
  steps.push({ label: "Match weight", look: "total", from: 0, to: score });
  const ends = steps.map((step) => step.to);
  const [low, high] = [Math.min(0, ...ends), Math.max(1, ...ends)];
  const share = (/** @type {number} */ bits) => `${(100 * bits) / (high - low)}%`;

  return html`<table class="waterfall">
    <thead>
      <tr>
        <th>Evidence</th>
        <th>
          <div class="poles"><span>← Two owners</span><span>One owner →</span></div>
        </th>
        <th class="number">Bits</th>
      </tr>
    </thead>
    <tbody>
      ${steps.map(
        ({ label, look, from, to }) =>
          html`<tr class=${look}>
            <th scope="row">${label}</th>
            <td>
              <div class="track">
                <i class="zero" style=${{ left: share(-low) }} />
                <i
                  class="bar"
                  style=${{ left: share(Math.min(from, to) - low), width: share(Math.abs(to - from)) }}
                />
                <i class="step" style=${{ left: share(to - low) }} />
              </div>
            </td>
            <td class="number">${signed(to - from)}</td>
          </tr>`,
      )}
    </tbody>
  </table>`;
}
