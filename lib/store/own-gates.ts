import type { TaskSetup } from '../../contracts/state.ts';
import type { Database } from './tables.ts';

export async function insertOwnGates(
  database: Database,
  taskId: string,
  { independentApproval }: TaskSetup,
): Promise<void> {
  const { gates = [], actors = [] } = independentApproval ?? {};
  const rows = gates.flatMap((stage) => actors.map((account) => ({ task_id: taskId, stage, account })));
  if (rows.length > 0)
    await database
      .insertInto('own_gates')
      .values(rows)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
}
