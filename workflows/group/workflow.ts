import {
  CancellationScope,
  condition,
  continueAsNew,
  defineSignal,
  proxyActivities,
  setCurrentDetails,
  setHandler,
  uuid4,
} from '@temporalio/workflow';
import type { GroupActivities } from '../../activities/types.ts';
import { GROUP_COMMAND_NAMES, type GroupCommandName, type GroupOutcome } from '../../contracts/groups.ts';
import { records } from '../activities.ts';
import { send } from '../dispatch.ts';
import { blockedBy } from '../failures.ts';
import { historyIsLong } from '../history.ts';

const record = (summary: string) => records<GroupActivities>(summary);

/**
 * Starts a group's tasks in their turn. They wake it when they publish or end, and go on without it.
 * It carries no state, so a wake also brings back one that was terminated.
 */
export function groupWorkflow(): Promise<GroupOutcome> {
  const commands: { name: GroupCommandName; payload: unknown }[] = [];
  let isWoken = true;
  setHandler(defineSignal('wake'), () => {
    isWoken = true;
  });
  for (const name of GROUP_COMMAND_NAMES)
    setHandler(defineSignal<[unknown]>(name), (payload) => void commands.push({ name, payload }));
  CancellationScope.current().cancelRequested.catch(() =>
    commands.push({ name: 'cancel', payload: { actor: 'temporal', reason: 'The workflow was cancelled.' } }),
  );

  return CancellationScope.nonCancellable(async () => {
    let announced = '';
    for (;;) {
      if (commands.length === 0 && historyIsLong()) return continueAsNew<typeof groupWorkflow>();
      await condition(() => isWoken || commands.length > 0);
      isWoken = false;
      for (const { name, payload } of commands.splice(0))
        await record(`Take the command ${name}`).takeGroupCommand(name, payload, uuid4());

      const { due, dispatches, news, outcome, details } = await record('See where the parts are').readGroup();
      setCurrentDetails(details);
      for (const dispatch of dispatches) await send(dispatch);
      for (const number of due) await record(`Open part ${number}`).openPart(number);
      if (due.length > 0) isWoken = true;
      else if (news !== announced && (await announce(outcome))) announced = news;

      if (outcome && commands.length === 0) {
        await record(`End as ${outcome}`).closeGroup(outcome);
        return outcome;
      }
    }
  });
}

/** False if it failed. The next wake then tries again. After the end there is none, so that gets more tries. */
async function announce(outcome: GroupOutcome | null): Promise<boolean> {
  try {
    await proxyActivities<GroupActivities>({
      summary: outcome === 'merged' ? 'Close the issue' : 'Link the pull requests',
      startToCloseTimeout: '15 minutes',
      heartbeatTimeout: '10 seconds',
      retry: { maximumAttempts: outcome ? 60 : 4 },
    }).announceGroup();
    return true;
  } catch (error) {
    const advice = outcome === 'merged' ? ' Close the issue by hand if it is still open.' : '';
    const text = `The issue or a pull request could not be updated. ${blockedBy(error).reason}${advice}`;
    await record('Note the failure').noteOnGroup(text);
    return false;
  }
}
