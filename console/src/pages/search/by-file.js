import { html } from "htm/preact";
import { h } from "preact";
import { useState } from "preact/hooks";
import { answer, api } from "../../api/client.js";
import { useLoad } from "../../ui/async.js";
import { dropZone } from "../../ui/drop-zone.js";
import { choice, Form, purposeField } from "../../ui/form.js";
import { count } from "../../ui/format.js";
import { failure, loading, warning } from "../../ui/states.js";
import { time } from "../../ui/time.js";
import { readingOptions } from "../datasets/options.js";
import { modelField } from "./by-id.js";

/** @typedef {{file: File, options: ImportOptions}} Upload */

/** @param {import("./page.js").Asking} props */
export function ByFile({ models, onAsk }) {
  const [upload, setUpload] = useState(/** @type {Upload | null} */ (null));
  const read = useLoad(async () => upload && convert(upload), [upload]);
  const change = (/** @type {Upload} */ upload) => {
    setUpload(upload);
    onAsk(null);
  };

  /** @param {File} file @param {Awaited<ReturnType<typeof convert>>} converted */
  function search(file, { trajectories, records, warnings, sha256 }) {
    const described = trajectories.map(
      ({ id, records }, n) =>
        /** @type {[string, string]} */ ([
          `${n}`,
          `${id}: ${count(records.length, "record")} from ${time(records[0]?.time)}`,
        ]),
    );
    return [
      warnings.map(warning),
      records.rejected > 0 &&
        warning(`${count(records.rejected, "row")} could not be read and will be left out`),
      h(Form, {
        submit: "Search",
        fields: [
          modelField(models),
          choice("Trajectory", { name: "index" }, described),
          choice("Its clock and map", { name: "clock" }, [
            ["target", "The same as the candidates'"],
            ["source", "The same as the model's source"],
          ]),
          purposeField(),
        ],
        action(values) {
          const { id = "", records } = trajectories[values.number("index") ?? 0] ?? {};
          const asked = { model: values.text("model"), purpose: values.purpose() };
          const clock = values.text("clock") === "source" ? "source" : "target";
          const from = { name: file.name, sha256 };
          onAsk({ ...asked, name: id, query: { records }, clock, file: from });
        },
      }),
    ];
  }

  const prompt = upload?.file.name ?? "Drop a trajectory here, or choose a file. It is not stored.";
  return html`<div class="card">
    ${dropZone(prompt, (file) => change({ file, options: {} }))}
    ${
      upload && [
        read.pending && loading("Reading the file"),
        failure(read.error),
        readingOptions(upload.options, read.error, [], (options) => change({ ...upload, options })),
        read.value && search(upload.file, read.value),
      ]
    }
  </div>`;
}

/** @param {Upload} upload */
function convert({ file, options }) {
  return answer(
    api.POST("/v1/conversions", {
      params: { query: options },
      headers: { "Content-Type": "application/octet-stream" },
      body: "",
      bodySerializer: () => file,
    }),
  );
}
