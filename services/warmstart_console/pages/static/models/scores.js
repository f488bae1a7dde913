// A version's methods against each other, and against asking nothing.

import { badge, card, meter, notice, row, table } from "../parts/blocks.js";
import { h } from "../parts/dom.js";
import { change, counted, decimal, percent } from "../parts/format.js";

const COLUMNS = ["Method", "Stages", "RMSE", "nDCG@10", "Answered"];

export function scores(version) {
  const { name, no_questions: baseline, refusal } = version;
  const scored = Object.entries({
    ...version.scores,
    ...(baseline && { "no questions": baseline }),
  });

  const against = (score, figure, better) => {
    const most = Math.max(...scored.map(([, each]) => each[figure]));
    const gain = score !== baseline && score[figure] / baseline?.[figure] - 1;
    const tone = gain * better > 0 ? "good" : "bad";
    const remark = h(
      `small.gain.${tone}`,
      score[figure] !== null && Number.isFinite(gain) && change(gain),
    );
    return meter(score[figure] / most, [decimal(score[figure]), " ", remark]);
  };
  const rows = scored.map(([method, score]) =>
    row(
      method,
      [method, " ", method === version.method && badge("good", "default")],
      score.stages.join(", ") || "–",
      against(score, "rmse", -1),
      against(score, "ndcg", 1),
      percent(score.answered),
    ),
  );
  return card(
    `Scores of ${name}`,
    `From ${counted(version.ratings, "rating")} of ${counted(version.items, "item")} by ` +
      `${counted(version.users, "user")}. Scored on held-out users, with the change from ` +
      "asking no questions. A lower RMSE is better, and so is a higher nDCG.",
    refusal && notice("warn", `${name} was not promoted: ${refusal}.`),
    h("div.scores", table(COLUMNS, rows)),
    Object.entries(version.left_out).map(([method, why]) =>
      notice("plain", `${method} was left out: ${why}`),
    ),
  );
}
