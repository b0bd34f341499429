/** Computes once for each key, for as long as the key lives. */
export function memo<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as Value;
  };
}

/** Computes when first asked. */
export function lazy<Value>(compute: () => Value): () => Value {
  let known: [Value] | undefined;
  return () => (known ??= [compute()])[0];
}
