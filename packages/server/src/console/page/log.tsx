import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { EntryView } from "./entry.tsx";
import type { Entry } from "./transcript.ts";

const windowSize = 150;
const step = 100;

/** Shows a window on the entries, so that the DOM has a bound. It follows the end until the reader scrolls away. */
export function Log({ entries }: { entries: readonly Entry[] }) {
  const [held, setHeld] = useState<number>();
  const box = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  const latest = Math.max(0, entries.length - windowSize);
  const first = held ?? latest;
  const following = useRef(true);
  following.current = held === undefined;

  const keepUp = () => {
    if (!following.current || !box.current) return;
    box.current.scrollTop = box.current.scrollHeight;
    lastTop.current = box.current.scrollTop;
  };
  useLayoutEffect(keepUp);
  useEffect(() => {
    const observer = new ResizeObserver(keepUp);
    observer.observe(box.current!);
    return () => observer.disconnect();
  }, []);

  const onScroll = () => {
    const { scrollTop, scrollHeight, clientHeight } = box.current!;
    const atEnd = scrollHeight - scrollTop - clientHeight < 8;
    if (atEnd && first === latest) setHeld(undefined);
    else if (!atEnd && scrollTop < lastTop.current) setHeld(first);
    lastTop.current = scrollTop;
  };
  const moveTo = (place: number | undefined) => {
    setHeld(place);
    box.current!.focus();
  };

  return (
    <div class="log" role="region" aria-label="Transcript" tabIndex={0} ref={box} onScroll={onScroll}>
      <div class="entries">
        {first > 0 && (
          <div class="row">
            <button onClick={() => moveTo(Math.max(0, first - step))}>Earlier ({first.toLocaleString("en")})</button>
            <button onClick={() => moveTo(0)}>First</button>
          </div>
        )}
        {entries.slice(first, first + windowSize).map((entry, index) => (
          <EntryView key={first + index} entry={entry} />
        ))}
        {first < latest && (
          <div class="row">
            <button onClick={() => moveTo(Math.min(latest, first + step))}>
              Later ({(latest - first).toLocaleString("en")})
            </button>
            <button onClick={() => moveTo(undefined)}>Latest</button>
          </div>
        )}
      </div>
    </div>
  );
}
