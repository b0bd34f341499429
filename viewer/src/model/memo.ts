/** Computes once for each key, for as long as the key lives. */
export function memo<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as Value;
  };
}

/** Computes when first asked, and then lets go of what the computation held. */
export function lazy<Value>(compute: (() => Value) | null): () => Value {
  let known: Value;
  return () => {
    if (compute) known = compute();
    compute = null;
    return known;
  };
}
