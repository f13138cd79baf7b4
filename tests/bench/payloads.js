// Payloads of about 300 bytes, each with its number.
const FILLER =
  'Here is what happened in your account this week, and what is planned for the next one. '.repeat(3);

export function payload(kind, n) {
  return kind === 'mail'
    ? { to: `client${n}@example.com`, subject: `Digest n=${n};`, text: FILLER.slice(0, 225) }
    : { id: `n=${n};`, title: `Digest ${n}`, text: FILLER.slice(0, 250) };
}

/** Calls `insert` with slices of `count` numbers from `first`. */
export async function inSlices(first, count, insert) {
  for (let done = 0; done < count; done += 2000) {
    await insert(Array.from({ length: Math.min(2000, count - done) }, (_, i) => first + done + i));
  }
}
