const MOST_STEPS = 11;
const STEPS_OF_A_WIDE_SCALE = 5;

/** The ratings to offer: whole or half points if those are few, and otherwise the quarters. */
export function steps([low, high]) {
  const point = [1, 0.5].find((size) => low % size === 0 && high % size === 0);
  const points = point ? (high - low) / point + 1 : Infinity;
  const length = points <= MOST_STEPS ? points : STEPS_OF_A_WIDE_SCALE;
  const gap = (high - low) / (length - 1);
  // The top is not computed, as rounding could put it off the scale.
  return [...Array.from({ length: length - 1 }, (_, step) => low + step * gap), high];
}
