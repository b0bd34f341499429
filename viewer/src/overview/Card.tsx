import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";

interface CardProps {
  title: string;
  /** What the figures are, and of what. */
  detail?: string;
  children: ComponentChildren;
}

export function Card({ title, detail, children }: CardProps): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h3>{title}</h3>
        <span class="clipped muted" title={detail}>
          {detail}
        </span>
      </header>
      {children}
    </section>
  );
}

interface LineProps {
  onClick: () => void;
  isCurrent: boolean;
  children: ComponentChildren;
}

export function Line({ onClick, isCurrent, children }: LineProps): JSX.Element {
  return (
    <button class="card-line" aria-current={isCurrent} onClick={onClick}>
      {children}
    </button>
  );
}

const STEP = 100;

interface SomeProps<Item> {
  items: Item[];
  limit: number;
  line: (item: Item) => ComponentChildren;
}

/** The first few items, and a button for more. */
export function Some<Item>({ items, limit, line }: SomeProps<Item>): JSX.Element {
  const [extra, setExtra] = useState(1);
  const count = items.length <= limit + extra ? items.length : limit + extra - 1;
  return (
    <>
      {items.slice(0, count).map(line)}
      {count < items.length && (
        <button class="card-line muted" onClick={() => setExtra(extra + STEP)}>
          {items.length - count} more…
        </button>
      )}
    </>
  );
}
