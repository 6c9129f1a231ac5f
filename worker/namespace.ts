import type { ConnectionLike } from '@temporalio/client';
import proto from '@temporalio/proto';
import { SEARCH_ATTRIBUTES } from '../contracts/temporal.ts';
import { messageOf } from '../lib/system/errors.ts';
import type { Logger } from '../lib/system/log.ts';

const KEYWORD = proto.temporal.api.enums.v1.IndexedValueType.INDEXED_VALUE_TYPE_KEYWORD;
const NAMES = Object.values(SEARCH_ATTRIBUTES);

/** Some servers let only an administrator add these. Until one has, tasks run without them. */
export async function ensureSearchAttributes(
  { operatorService, workflowService }: Pick<ConnectionLike, 'operatorService' | 'workflowService'>,
  namespace: string,
  logger: Logger,
): Promise<boolean> {
  try {
    const { customAttributes } = await operatorService.listSearchAttributes({ namespace });
    const missing = NAMES.filter((name) => !(name in customAttributes));
    const searchAttributes = Object.fromEntries(missing.map((name) => [name, KEYWORD]));
    if (missing.length > 0) await operatorService.addSearchAttributes({ namespace, searchAttributes });
    return true;
  } catch (error) {
    // An administrator or another worker may have added them. A query tells, where listing them is not allowed.
    const query = NAMES.map((name) => `${name} = 'any'`).join(' AND ');
    if (await workflowService.countWorkflowExecutions({ namespace, query }).catch(() => false)) return true;
    logger.warn(
      { cause: messageOf(error) },
      'The search attributes cannot be added, so tasks will not set them',
    );
    return false;
  }
}
