import type { JSX } from "preact";
import { KIND_TEXTS } from "../charts/SplitBar";
import { regionPlace } from "../labels";
import { largestLoss, largestTeam, teamTimeOf } from "../model/openmp";
import { functionName } from "../model/profile";
import { facts, isFiltered, profile, scope, select } from "../state";

export const LEAST_LOSS = 0.01;
const MOST_GAIN = 200;

const percent = (share: number): string => `${(100 * share).toFixed(0)}%`;

/** The sentences of the summary that `tacho record` prints. */
export function LargestLoss(): JSX.Element {
  const { whole, regions, queued, isCrowded } = teamTimeOf(scope.value);
  const kind = largestLoss(whole);
  const loss = whole[kind] / whole.total;
  const work = `${percent(whole.work / whole.total)} of thread time is work`;
  if (largestTeam(profile.value) === 1)
    return (
      <>
        The regions ran on one thread; <code>OMP_NUM_THREADS</code> sets how many there are.
      </>
    );
  if (loss < LEAST_LOSS) return <>{work}, and no loss reaches 1%.</>;
  // A thread that idles then frees a processor for another, so no loss promises a gain.
  if (isCrowded)
    return (
      <>
        {work}, and {percent(queued / whole.total)} is <strong>waiting for a processor</strong>: there were more threads
        than free processors.
      </>
    );
  const { id } = regions.reduce((worst, region) => (region[kind] > worst[kind] ? region : worst));
  const gain = 1 / (1 - loss);
  return (
    <>
      {work}. The largest loss is <strong>{KIND_TEXTS[kind].name}</strong> ({percent(loss)})
      {id > 0 && (
        <>
          , most of all in the region at{" "}
          <button class="link" onClick={() => select(id)}>
            {regionPlace(profile.value, id) || functionName(profile.value, id)}
          </button>
        </>
      )}
      .{/* The loss of a part of a run, or of workers without their master, says little about the whole. */}
      {!isFiltered.value && !facts.value.wasFiltered && largestTeam(profile.value) > 0 && (
        <>
          {" "}
          Without it the run could be {gain < MOST_GAIN ? "up to" : "over"}{" "}
          <strong>{gain < MOST_GAIN ? gain.toFixed(2) : MOST_GAIN} times as fast</strong>.
        </>
      )}
    </>
  );
}
