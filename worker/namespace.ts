import type { ConnectionLike } from '@temporalio/client';
import proto from '@temporalio/proto';
import { SEARCH_ATTRIBUTES } from '../contracts/temporal.ts';
import { messageOf } from '../lib/system/faults.ts';
import type { Logger } from '../lib/system/log.ts';

const KEYWORD = proto.temporal.api.enums.v1.IndexedValueType.INDEXED_VALUE_TYPE_KEYWORD;

/** Some servers let only an administrator add these. Tasks then run without them. */
export async function ensureSearchAttributes(
  { operatorService }: Pick<ConnectionLike, 'operatorService'>,
  namespace: string,
  logger: Logger,
): Promise<boolean> {
  const findMissing = async (): Promise<string[]> => {
    const { customAttributes } = await operatorService.listSearchAttributes({ namespace });
    return Object.values(SEARCH_ATTRIBUTES).filter((name) => !(name in customAttributes));
  };

  try {
    const missing = await findMissing();
    const searchAttributes = Object.fromEntries(missing.map((name) => [name, KEYWORD]));
    if (missing.length > 0) await operatorService.addSearchAttributes({ namespace, searchAttributes });
    return true;
  } catch (error) {
    // Another worker may have added them in the meantime.
    if ((await findMissing().catch(() => undefined))?.length === 0) return true;
    logger.warn(
      { cause: messageOf(error) },
      'The search attributes cannot be added, so tasks will not set them',
    );
    return false;
  }
}
