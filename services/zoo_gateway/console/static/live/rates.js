// Turns two readings of the counters into what happened between them.

/** The later samples, each with its growth as its value. */
export function growth(before, after) {
  const grown = ([key, it]) => ({ ...it, value: it.value - (before.get(key)?.value ?? 0) });
  return [...after].map(grown);
}

/** A figure is NaN where nothing happened that it could describe. */
export function figures(grown, seconds) {
  const named = (name) => grown.filter((sample) => sample.name === `zooserve_${name}`);
  const [calls, lookups] = [named("calls_total"), named("cache_lookups_total")];
  const buckets = named("call_seconds_bucket");
  return {
    calls: total(calls) / seconds,
    errors: total(calls.filter(({ labels }) => labels.status !== "OK")) / seconds,
    p50: quantile(buckets, 0.5),
    p99: quantile(buckets, 0.99),
    hits: total(lookups.filter(({ labels }) => labels.result !== "miss")) / total(lookups),
    batch: total(named("batch_calls_sum")) / total(named("batch_calls_count")),
  };
}

const total = (samples) => samples.reduce((sum, { value }) => sum + value, 0);

/** As Prometheus's `histogram_quantile`: linear within the bucket in which the rank falls. */
function quantile(samples, share) {
  const bound = ({ labels }) => (labels.le === "+Inf" ? Infinity : Number(labels.le));
  const buckets = [...Map.groupBy(samples, bound)]
    .map(([upper, group]) => [upper, total(group)])
    .sort(([a], [b]) => a - b);
  const rank = share * buckets.at(-1)?.[1];
  if (!rank) return NaN;
  const index = buckets.findIndex(([, count]) => count >= rank);
  const [[lower, below], [upper, count]] = [buckets[index - 1] ?? [0, 0], buckets[index]];
  return upper === Infinity ? lower : lower + ((upper - lower) * (rank - below)) / (count - below);
}
