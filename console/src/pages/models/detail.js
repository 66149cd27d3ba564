import { html } from "htm/preact";
import { h } from "preact";
import { answer, api, named } from "../../api/client.js";
import { can } from "../../app/session.js";
import { chart, SHARES } from "../../figures/plot.js";
import { weightTable } from "../../figures/weight-table.js";
import { useLoad } from "../../ui/async.js";
import { brief, distance, duration, percent, range } from "../../ui/format.js";
import { jobStatus } from "../../ui/job.js";
import { card, link, nextStep, pageHead, terms } from "../../ui/parts.js";
import { warning, whenLoaded } from "../../ui/states.js";
import { time } from "../../ui/time.js";
import { Evaluations } from "./evaluations.js";

/** @param {{name: string}} props */
export function ModelPage({ name }) {
  const loaded = useLoad(() => answer(api.GET("/v1/models/{name}", named(name))), []);
  const model = loaded.value;
  const lead = model && [
    "From ",
    model.source ? link("datasets", model.source) : "uploaded trajectories",
    " to ",
    link("datasets", model.target),
    model.trained_at && `. Version ${model.version}, trained ${time(model.trained_at)}.`,
  ];
  return [
    pageHead(name, lead, model?.report && can("match") && nextStep("Start a search", "search")),
    whenLoaded(loaded, ({ job, report }) => [
      jobStatus(job, loaded.reload),
      report && [diagnostics(report), can("train") && h(Evaluations, { name })],
    ]),
  ];
}

/** @param {Api["ModelReport"]} report */
function diagnostics(report) {
  const { warnings, evidence, overlap, incompatibility, vmax_kmh, position_offset: by } = report;
  const expected = evidence.expected_accuracy;
  return [
    warnings.map(({ message }) => warning(message)),
    expected &&
      card(
        "What to expect",
        "The model's own estimate, from its probabilities. Only an evaluation on known pairs measures it.",
        terms("stats", [
          ["Owners ranked first", range(expected.top1_interval)],
          ["Owners named as a match", percent(expected.match_recall)],
          ["Matches that are right", percent(expected.match_precision)],
          ["Owners not in the target", percent(evidence.absent_share)],
        ]),
      ),
    html`<div class="columns">
      ${card(
        "What it learned",
        "",
        terms("facts", [
          ["Top speed", `${brief(vmax_kmh)} km/h`],
          ["Clocks", clocks(report)],
          [
            "Maps",
            by
              ? `Source positions are moved by ${distance(Math.hypot(by.east_m, by.north_m))}`
              : "They agree",
          ],
          [
            "Shared period",
            overlap ? `${percent(overlap.time_share)} of the source's records` : "No source",
          ],
          [
            "Shared area",
            overlap ? `${percent(overlap.area_share)} of the source's records` : "No source",
          ],
          [
            "Attributes",
            evidence.attributes
              .map(({ name, agreement }) => `${name} (agrees ${percent(agreement)})`)
              .join(", ") || "None used",
          ],
        ]),
      )}
      ${card("Impossible journeys", "How often two records are too far apart for their time gap. The further the lines part, the more such a journey tells.", rates(incompatibility))}
    </div>`,
    card(
      "What two records say",
      "The evidence in bits, by how far apart two records are in time (rows) and distance (columns). Above zero speaks for one owner. Green should fade to red as the distance grows.",
      weightTable(evidence.segment_weights),
    ),
  ];
}

/** @param {Api["ModelReport"]} report */
function clocks({ clock_offset_s, clock_steps = [] }) {
  const moved = (/** @type {number} */ seconds) =>
    seconds
      ? `moved ${seconds > 0 ? "forward" : "back"} by ${duration(Math.abs(seconds))}`
      : "left as they are";
  const steps = clock_steps.map(
    (step) => `, and from ${time(step.from)} ${moved(step.clock_offset_s)}`,
  );
  return clock_offset_s || steps.length
    ? `Source times are ${moved(clock_offset_s)}${steps.join("")}`
    : "They agree";
}

/** @param {Api["IncompatibilityRates"]} source */
function rates(source) {
  /** @param {number[]} shares @returns {[number, number][]} */
  const points = (shares) => shares.map((share, n) => [(n * source.time_unit_s) / 60, share]);
  return chart({
    source,
    x: { label: "Gap in minutes" },
    y: { label: "Impossible", format: percent, scale: SHARES },
    series: [
      { label: "One owner", points: points(source.rejection) },
      { label: "Two owners", points: points(source.acceptance) },
    ],
  });
}
