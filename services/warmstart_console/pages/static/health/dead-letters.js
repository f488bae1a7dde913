import { badge, card, empty } from "../parts/blocks.js";
import { h } from "../parts/dom.js";
import { moment } from "../parts/format.js";
import { Shortlist } from "../parts/shortlist.js";

const shortlist = new Shortlist("reasons", 10);

export function deadLetters(letters) {
  return card(
    "Dead letters",
    "The latest events that were refused, the newest first.",
    letters.length
      ? shortlist.view(
          letters,
          (each) => `${each.topic} ${each.reason}`,
          (shown) => h("div", shown.map(letter)),
        )
      : empty("Nothing was refused", "An event that cannot be applied shows here with its reason."),
  );
}

function letter({ id, topic, partition, offset, time, reason, truncated, ...bytes }) {
  const remarks = [
    `Partition ${partition}, offset ${offset}.`,
    bytes.original === null && bytes.original_base64 && " It is not text, so this is its base64.",
    truncated && " Only its beginning was kept.",
  ];
  return h(
    "details.letter",
    { key: id },
    h("summary", badge("plain", topic), " ", reason, " ", h("time.quiet", moment(time))),
    h("p.quiet", remarks),
    h("pre", bytes.original || bytes.original_base64 || "(empty)"),
  );
}
