// A model's evaluations: starting one, and the curves of one.

import { html } from "htm/preact";
import { h } from "preact";
import { useState } from "preact/hooks";
import { answer, api, named } from "../../api/client.js";
import { chart, SHARES } from "../../figures/plot.js";
import { useLoad } from "../../ui/async.js";
import { choice, Form, ticks } from "../../ui/form.js";
import { brief, measured, METHODS, percent, whole } from "../../ui/format.js";
import { jobStatus } from "../../ui/job.js";
import { card, folded } from "../../ui/parts.js";
import { warning, whenLoaded } from "../../ui/states.js";
import { table } from "../../ui/table.js";
import { time } from "../../ui/time.js";

/** @param {{name: string}} props */
export function Evaluations({ name }) {
  const [chosen, setChosen] = useState("");
  const loaded = useLoad(async () => {
    const { items } = await answer(api.GET("/v1/models/{name}/evaluations", named(name)));
    const shown = items.find(({ id }) => id === chosen) ?? items[0];
    const job =
      shown && !shown.figures
        ? await answer(api.GET("/v1/jobs/{id}", { params: { path: { id: shown.job_id } } }))
        : null;
    return { items, shown, job };
  }, [chosen]);

  const form = h(Form, {
    submit: "Evaluate",
    fields: ticks("Methods to compare", "method", Object.entries(METHODS), [
      "evidence",
      "naive_bayes",
      "alpha_filter",
    ]),
    async action(values) {
      const methods = values
        .getAll("method")
        .map((method) => ({ method: /** @type {Api["Method"]} */ (method) }));
      const { job } = await answer(
        api.POST("/v1/models/{name}/evaluations", { ...named(name), body: { methods } }),
      );
      setChosen(job.resource.split("/").at(-1) ?? "");
    },
  });
  const onChange = (/** @type {{target: HTMLSelectElement}} */ event) =>
    setChosen(event.target.value);

  return whenLoaded(loaded, ({ items, shown, job }) => [
    card(
      "Evaluation",
      "Compares the methods by splitting the target's records in two, and putting the halves back together. To measure this model, give known pairs through the API.",
      items.length > 1 &&
        html`<div class="fields">
          ${choice(
            "Show",
            { value: shown?.id, onChange },
            items.map(({ id, created_at, plan }) => [
              id,
              `${time(created_at)}, ${plan.split ? "split" : "known pairs"}`,
            ]),
          )}
        </div>`,
      shown?.figures &&
        shown.plan.split &&
        warning(
          "These figures are for two halves of one dataset, which link far more easily than two sources. They are not this model's accuracy.",
        ),
      shown?.figures && summary(shown.figures),
      shown ? folded("Evaluate again", form) : form,
    ),
    jobStatus(job, loaded.reload),
    shown?.figures && curves(shown.figures),
  ]);
}

/** @param {Api["EvaluationFigures"]} figures */
function summary({ methods, queries, candidates }) {
  return table(`${queries} queries among ${candidates} candidates`, methods, [
    ["Method", ({ method }) => METHODS[method]],
    ["Queries", () => whole(queries), "number"],
    ["Ranked first", ({ top_k }) => measured(top_k[0]?.share, top_k[0]?.interval), "number"],
    ["Named rightly", (found) => measured(found.recall, found.recall_interval), "number"],
    [
      "Matches that are right",
      (found) => measured(found.precision, found.precision_interval),
      "number",
    ],
    ["Wrong matches", ({ verdicts }) => whole(verdicts.wrong_match), "number"],
  ]);
}

/** @param {Api["EvaluationFigures"]} source */
function curves(source) {
  /** @param {(figures: Api["MethodFigures"]) => [number, number][]} points */
  const series = (points) =>
    source.methods.map((figures) => ({ label: METHODS[figures.method], points: points(figures) }));
  const shares = (/** @type {string} */ label) => ({ label, format: percent, scale: SHARES });
  const ranks = source.methods[0]?.top_k.map(({ k }) => k);
  return html`<div class="columns">
    ${card(
      "Is the owner near the top?",
      "The share of owners among the first few candidates. Higher is better.",
      chart({
        source,
        x: { label: "Candidates read", format: whole, ticks: ranks, scale: { distr: 3 } },
        y: shares("Owners found"),
        series: series(({ top_k }) => top_k.map(({ k, share }) => [k, share])),
      }),
    )}
    ${card(
      "Finding against filtering",
      "Perceptiveness against selectiveness, as the cut loosens. The top left is best.",
      chart({
        source,
        x: {
          label: "Share of the target listed",
          format: (share) => `${brief(share * 100)}%`,
          scale: { distr: 3 },
        },
        y: shares("Owners listed"),
        series: series(({ curve }) =>
          curve
            .filter((point) => point.selectiveness > 0)
            .map((point) => [point.selectiveness, point.perceptiveness]),
        ),
      }),
    )}
    ${
      source.methods.some((figures) => figures.calibration) &&
      card(
        "Can the probabilities be trusted?",
        "Points under the dashed line are overconfident. Those made of few queries scatter.",
        chart({
          source,
          x: shares("Stated probability"),
          y: shares("Right"),
          series: [
            ...series(
              ({ calibration }) =>
                calibration?.bins.map((bin) => [bin.mean_probability, bin.share_right]) ?? [],
            ),
            {
              label: "Perfect",
              points: [
                [0, 0],
                [1, 1],
              ],
              guide: true,
            },
          ],
        }),
      )
    }
  </div>`;
}
