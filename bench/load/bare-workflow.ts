import { condition, defineSignal, proxyActivities, setHandler } from '@temporalio/workflow';

const { nothing } = proxyActivities<{ nothing(): Promise<void> }>({ startToCloseTimeout: '1 minute' });

/** Ten empty activities, with a wait for a signal after the third, the fifth and the eighth. */
export async function bareWorkflow(): Promise<void> {
  let signals = 0;
  setHandler(defineSignal('go'), () => void signals++);
  for (const [gate, activities] of [3, 2, 3, 2].entries()) {
    await condition(() => signals >= gate);
    for (let done = 0; done < activities; done++) await nothing();
  }
}

/** From the end of the first activity to the start of the last is one step of an agent that does nothing. */
export async function bareStep(): Promise<void> {
  for (let done = 0; done < 3; done++) await nothing();
}
