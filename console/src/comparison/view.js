// Two trajectories side by side, and why they score as they do. It prints as the report.

import { html } from "htm/preact";
import { h } from "preact";
import { useMemo, useState } from "preact/hooks";
import { answer, api, named } from "../api/client.js";
import { waterfall } from "../figures/waterfall.js";
import { useLoad } from "../ui/async.js";
import { coordinates, count, distance, duration, NONE, signed, whole } from "../ui/format.js";
import { card, trajectoryId } from "../ui/parts.js";
import { whenLoaded } from "../ui/states.js";
import { table } from "../ui/table.js";
import { time } from "../ui/time.js";
import { PairMap } from "./pair-map.js";
import { Provenance } from "./provenance.js";
import { sceneOf } from "./scene.js";
import { timeline } from "./timeline.js";

/**
 * @typedef {object} Pair
 * @property {string} model
 * @property {string} purpose
 * @property {string} name What to call the query.
 * @property {Api["MatchQuery"]} query
 * @property {Api["Clock"]} [clock] Whose clock submitted records are on.
 * @property {{name: string, sha256: string}} [file] Where the query's records came from.
 * @property {string} candidate
 */
/** @typedef {import("./scene.js").Mark} Mark */

/** @param {Pair} pair */
export function Comparison(pair) {
  const { model, purpose, query, clock, candidate } = pair;
  const explanation = useLoad(
    () =>
      answer(
        api.POST("/v1/models/{name}/explanations", {
          ...named(model),
          body: { purpose, query, clock, candidate },
        }),
      ),
    [model, purpose, query.id, query.records, clock, candidate],
  );
  return html`<div class="comparison">
    ${whenLoaded(explanation, (found) => h(Report, { pair, found }))}
  </div>`;
}

/** @param {{pair: Pair, found: Api["Explanation"] & Api["Versions"]}} props */
function Report({ pair, found }) {
  const scene = useMemo(() => sceneOf(found), [found]);
  const madeAt = useMemo(Date.now, [found]);
  const [period, setPeriod] = useState(/** @type {[number, number] | null} */ (null));
  const [focus, setFocus] = useState(/** @type {Mark | null} */ (null));
  const [conclusion, ...reasons] = found.summary.map(inChosenZone);
  const show = (/** @type {Mark} */ mark) => {
    setFocus(mark);
    document.querySelector(".comparison .map")?.scrollIntoView({ block: "nearest" });
  };
  const allJourneys = count(found.segment_count, "step");

  return html`<header class="head">
      <div>
        <h2 class="pair">
          <span class="query">${trajectoryId(pair.name)}</span> and <span class="candidate">${trajectoryId(pair.candidate)}</span>
        </h2>
        <p class="conclusion">${conclusion}</p>
      </div>
      <div class="actions"><button onClick=${() => print()}>Print report</button></div>
    </header>
    <div class="columns">
      ${card(
        "Where",
        "",
        h(PairMap, { scene, dataset: found.target, period, focus }),
        focus &&
          html`<button class="plain" onClick=${() => setFocus(null)}>Show the whole map</button>`,
      )}
      ${card(
        "Why",
        "The parts add up from top to bottom to the odds of the probability. Each bit doubles them.",
        waterfall(found.parts, found.score),
        html`<ul class="reasons">
          ${reasons.map((reason) => html`<li>${reason}</li>`)}
        </ul>`,
      )}
    </div>
    ${card(
      "When",
      "One owner's two lines rise and fall together.",
      timeline(scene, setPeriod),
      html`<p class="help screen-only">Drag across a period to see it alone, here and on the map. Double-click to see all.</p>`,
    )}
    ${card(
      "Most telling meetings",
      scene.meetings.length
        ? "Records of the two that lie closer in time and place than strangers' would."
        : "No two records speak for one owner.",
      journeys("Meetings", scene.meetings, show),
    )}
    ${card(
      "Impossible journeys",
      `${found.impossible_count || "None"} of the ${allJourneys} from a record of one to the next of the other would be too fast for one owner, at ${whole(found.vmax_kmh)} km/h and with ${distance(found.tolerance_m)} allowed for error.`,
      journeys("Impossible journeys", scene.impossible, show),
    )}
    ${h(Provenance, { pair, versions: found, madeAt })}`;
}

/** The server's sentences give times in UTC. @param {string} text */
function inChosenZone(text) {
  return text.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (instant) => time(instant));
}

/** @param {string} label @param {Mark[]} marks @param {(mark: Mark) => void} show */
function journeys(label, marks, show) {
  return (
    marks.length > 0 &&
    table(label, marks, [
      [
        "Mark",
        (mark) =>
          html`<button
            class="pin ${mark.kind}"
            aria-label="Show ${mark.label} on the map"
            onClick=${() => show(mark)}
          >
            ${mark.label}
          </button>`,
      ],
      ["Time", ({ journey }) => time(journey.from.time)],
      ["Place", ({ journey }) => coordinates(journey.from)],
      ["Gap", ({ journey }) => duration(journey.gap_s), "number"],
      ["Distance", ({ journey }) => distance(journey.distance_m), "number"],
      [
        "Speed",
        ({ journey }) => (journey.speed_kmh == null ? NONE : `${whole(journey.speed_kmh)} km/h`),
        "number",
      ],
      ["Bits", ({ journey }) => signed(journey.weight_bits), "number"],
    ])
  );
}
