// The split scoring measures that the ranking and the tree share.

export const MEASURE_LABELS = {gain_ratio: "Gain ratio", information_gain: "Information gain"};
