import { getExternalWorkflowHandle, isCancellation, log, startChild } from '@temporalio/workflow';
import { inlineText } from '../contracts/markdown.ts';
import type { Dispatch } from '../contracts/steps.ts';
import { GROUP_WORKFLOW_TYPE, WORKFLOW_TYPE } from '../contracts/temporal.ts';

/** Starts or signals a task or a group. One that the API has started first, or that has just ended, needs nothing more. */
export async function send(dispatch: Dispatch): Promise<void> {
  const { taskId } = dispatch;
  const sending =
    'start' in dispatch
      ? startChild(dispatch.isGroup ? GROUP_WORKFLOW_TYPE : WORKFLOW_TYPE, {
          workflowId: taskId,
          args: [dispatch.start],
          staticSummary: dispatch.summary && inlineText(dispatch.summary),
          parentClosePolicy: 'ABANDON',
          cancellationType: 'ABANDON',
          workflowIdReusePolicy: 'REJECT_DUPLICATE',
        })
      : getExternalWorkflowHandle(taskId).signal(dispatch.signal, dispatch.payload);
  await sending.catch((error) =>
    isCancellation(error) ? Promise.reject(error) : log.info(`${taskId}: ${error.message}`),
  );
}
