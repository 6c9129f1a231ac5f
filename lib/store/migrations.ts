import { type ColumnDefinitionBuilder, type Kysely, type Migration, Migrator, sql } from 'kysely';
import { upgradeSetup } from '../../contracts/upgrade-setup.ts';
import { InputError, messageOf } from '../system/errors.ts';
import { insertOwnGates } from './own-gates.ts';
import type { Database } from './tables.ts';

export type Engine = 'sqlite' | 'postgres';

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();
const ofTask = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder =>
  column.notNull().references('tasks.id');

async function createTables(database: Kysely<unknown>, engine: Engine): Promise<void> {
  // SQLite runs a migration outside a transaction, so one that was killed must be able to run again.
  const table = (name: string) => database.schema.createTable(name).ifNotExists();
  const index = (name: string) => database.schema.createIndex(name).ifNotExists();
  const tally = (name: string) =>
    table(name)
      .addColumn('day', 'text', required)
      .addColumn('repo', 'text', required)
      .addColumn('model', 'text', required)
      .addColumn('strategy', 'text', required)
      .addColumn('counts', 'text', required);

  const statements = [
    table('blobs')
      .addColumn('hash', 'text', (column) => column.primaryKey())
      .addColumn('content', engine === 'postgres' ? 'bytea' : 'blob', required)
      .addColumn('is_transcript', 'integer', required),

    table('evaluations')
      .addColumn('id', 'text', (column) => column.primaryKey())
      .addColumn('requester', 'text', required)
      .addColumn('subjects_blob', 'text', required)
      .addColumn('trials', 'integer', required)
      .addColumn('limits', 'text', required)
      .addColumn('status', 'text', required)
      .addColumn('reason', 'text')
      .addColumn('created_at', 'text', required),

    table('trials')
      .addColumn('evaluation_id', 'text', (column) => required(column).references('evaluations.id'))
      .addColumn('number', 'integer', required)
      .addColumn('task_id', 'text', required)
      .addColumn('outcome', 'text', required)
      .addColumn('reason', 'text', required)
      .addColumn('patch_blob', 'text')
      .addPrimaryKeyConstraint('trials_primary', ['evaluation_id', 'number']),

    table('tasks')
      .addColumn('id', 'text', (column) => column.primaryKey())
      .addColumn('open_key', 'text', (column) => column.unique())
      .addColumn('repo', 'text', required)
      .addColumn('repo_identity', 'text', required)
      .addColumn('ticket', 'text')
      .addColumn('evaluation_id', 'text')
      .addColumn('requester', 'text', required)
      .addColumn('setup', 'text', required)
      .addColumn('issue_blob', 'text', required)
      .addColumn('progress', 'text', required)
      .addColumn('version', 'double precision', required)
      .addColumn('stage', 'text', required)
      .addColumn('status', 'text', required)
      .addColumn('outcome', 'text')
      .addColumn('reviewers', 'text', required)
      .addColumn('waiting_since', 'text', required)
      .addColumn('search_text', 'text', required)
      .addColumn('first_run_id', 'text')
      .addColumn('last_event', 'integer', required)
      .addColumn('last_revision', 'integer', required)
      .addColumn('is_tallied', 'integer', (column) => required(column).defaultTo(0))
      .addColumn('work_ms', 'double precision', required)
      .addColumn('created_at', 'text', required)
      .addColumn('updated_at', 'text', required),
    index('tasks_by_age').on('tasks').columns(['evaluation_id', 'created_at', 'id']),
    ...['repo_identity', 'requester', 'outcome'].map((column) =>
      index(`tasks_by_${column}`).on('tasks').columns([column, 'evaluation_id', 'created_at', 'id']),
    ),
    index('tasks_by_status').on('tasks').columns(['status', 'created_at', 'id']),
    index('tasks_by_wait').on('tasks').columns(['status', 'waiting_since', 'id']),
    index('tasks_by_tally').on('tasks').columns(['is_tallied']),
    index('tasks_by_ticket').on('tasks').columns(['ticket']),
    index('tasks_by_first_run').on('tasks').columns(['first_run_id', 'status']),

    table('events')
      .addColumn('task_id', 'text', ofTask)
      .addColumn('id', 'integer', required)
      .addColumn('key', 'text', required)
      .addColumn('at', 'text', required)
      .addColumn('type', 'text', required)
      .addColumn('actor', 'text', required)
      .addColumn('verified', 'integer', required)
      .addColumn('command_id', 'text')
      .addColumn('text', 'text', required)
      .addColumn('data', 'text', required)
      .addPrimaryKeyConstraint('events_primary', ['task_id', 'id'])
      .addUniqueConstraint('events_once', ['task_id', 'key']),

    table('revisions')
      .addColumn('task_id', 'text', ofTask)
      .addColumn('number', 'integer', required)
      .addColumn('key', 'text', required)
      .addColumn('kind', 'text', required)
      .addColumn('author', 'text', required)
      .addColumn('summary', 'text', required)
      .addColumn('content_blob', 'text', required)
      .addColumn('created_at', 'text', required)
      .addPrimaryKeyConstraint('revisions_primary', ['task_id', 'number'])
      .addUniqueConstraint('revisions_once', ['task_id', 'key']),

    table('commands')
      .addColumn('task_id', 'text', ofTask)
      .addColumn('id', 'text', required)
      .addColumn('name', 'text', required)
      .addColumn('actor', 'text', required)
      .addColumn('body_blob', 'text', required)
      .addPrimaryKeyConstraint('commands_primary', ['task_id', 'id']),

    table('surveys')
      .addColumn('task_id', 'text', ofTask)
      .addColumn('respondent', 'text', required)
      .addColumn('content', 'text', required)
      .addColumn('is_answered', 'integer', required)
      .addColumn('created_at', 'text', required)
      .addPrimaryKeyConstraint('surveys_primary', ['task_id', 'respondent']),
    index('surveys_by_age').on('surveys').columns(['is_answered', 'created_at']),

    tally('task_tallies').addColumn('task_id', 'text', (column) => ofTask(column).primaryKey()),
    tally('tallies')
      .addColumn('span', 'text', required)
      .addPrimaryKeyConstraint('tallies_primary', ['span', 'day', 'repo', 'model', 'strategy']),

    table('transcripts')
      .addColumn('task_id', 'text', ofTask)
      .addColumn('hash', 'text', required)
      .addPrimaryKeyConstraint('transcripts_primary', ['task_id', 'hash']),
    index('transcripts_by_hash').on('transcripts').columns(['hash']),

    table('users')
      .addColumn('name', 'text', (column) => column.primaryKey())
      .addColumn('role', 'text', required)
      .addColumn('aliases', 'text', required),

    table('tokens')
      .addColumn('id', 'text', (column) => column.primaryKey())
      .addColumn('user_name', 'text', (column) =>
        required(column).references('users.name').onDelete('cascade'),
      )
      .addColumn('hash', 'text', (column) => required(column).unique())
      .addColumn('label', 'text', required)
      .addColumn('created_at', 'text', required),

    table('model_slots')
      .addColumn('number', 'integer', (column) => column.primaryKey())
      .addColumn('holder', 'text', required)
      .addColumn('expires_at', 'double precision', required),

    table('claims')
      .addColumn('scope', 'text', required)
      .addColumn('key', 'text', required)
      .addColumn('value', 'text', required)
      .addPrimaryKeyConstraint('claims_primary', ['scope', 'key']),

    table('model_calls')
      .addColumn('task_id', 'text', ofTask)
      .addColumn('id', 'text', required)
      .addColumn('key', 'text', required)
      .addColumn('step', 'text', required)
      .addColumn('model', 'text', required)
      .addColumn('input_tokens', 'integer', required)
      .addColumn('output_tokens', 'integer', required)
      .addColumn('cost', 'double precision')
      .addColumn('prompt_blob', 'text', required)
      .addColumn('reply_blob', 'text')
      .addColumn('created_at', 'text', required)
      .addPrimaryKeyConstraint('model_calls_primary', ['task_id', 'id']),
    index('model_calls_by_age').on('model_calls').columns(['created_at']),
  ];
  for (const statement of statements) await statement.execute();
}

async function addOwnGates(database: Database): Promise<void> {
  await database.schema
    .createTable('own_gates')
    .ifNotExists()
    .addColumn('task_id', 'text', ofTask)
    .addColumn('stage', 'text', required)
    .addColumn('account', 'text', required)
    .addPrimaryKeyConstraint('own_gates_primary', ['task_id', 'stage', 'account'])
    .execute();
  const open = database.selectFrom('tasks').select(['id', 'setup']).where('status', '!=', 'done');
  for (const { id, setup } of await open.execute())
    await insertOwnGates(database, id, upgradeSetup(JSON.parse(setup)));
}

async function addRecipes(database: Database): Promise<void> {
  await database.schema
    .createTable('recipes')
    .ifNotExists()
    .addColumn('id', 'text', (column) => column.primaryKey())
    .addColumn('repo', 'text', required)
    .addColumn('repo_identity', 'text', required)
    .addColumn('status', 'text', required)
    .addColumn('keys', 'text', required)
    .addColumn('inputs', 'text', required)
    .addColumn('report', 'text', required)
    .addColumn('created_at', 'text', required)
    .addColumn('decided_by', 'text')
    .addColumn('decided_at', 'text')
    .execute();
  await database.schema
    .createIndex('recipes_by_repo')
    .ifNotExists()
    .on('recipes')
    .columns(['repo_identity', 'status'])
    .execute();
}

async function addLessons(database: Database, engine: Engine): Promise<void> {
  await database.schema
    .createTable('lessons')
    .ifNotExists()
    .addColumn('id', engine === 'postgres' ? 'serial' : 'integer', (column) => column.primaryKey())
    .addColumn('repo', 'text', required)
    .addColumn('repo_identity', 'text', required)
    .addColumn('status', 'text', required)
    .addColumn('version', 'integer', required)
    .addColumn('text', 'text', required)
    .addColumn('paths', 'text', required)
    .addColumn('task_id', 'text')
    .addColumn('source', 'text', required)
    .addColumn('history', 'text', required)
    .execute();
  const index = (name: string) => database.schema.createIndex(name).ifNotExists().on('lessons');
  await index('lessons_by_repo').columns(['repo_identity', 'status']).execute();
  await index('lessons_by_task').column('task_id').execute();
}

async function addUploads(database: Database): Promise<void> {
  await database.schema
    .createTable('uploads')
    .ifNotExists()
    .addColumn('hash', 'text', (column) => column.primaryKey())
    .addColumn('created_at', 'text', required)
    .execute();
}

async function addTokenExpiry(database: Database): Promise<void> {
  await database.schema
    .createTable('token_expiries')
    .ifNotExists()
    .addColumn('token_id', 'text', (column) => column.primaryKey())
    .addColumn('expires_at', 'text', required)
    .execute();
}

async function addBacklog(database: Database, engine: Engine): Promise<void> {
  const lacks = await lackingColumns(database, engine);
  const tasks = database.schema.alterTable('tasks');
  if (lacks('priority'))
    await tasks.addColumn('priority', 'integer', (column) => required(column).defaultTo(2)).execute();
  if (lacks('place')) await tasks.addColumn('place', 'text').execute();

  const index = (name: string) => database.schema.createIndex(name).ifNotExists().on('tasks');
  await index('tasks_by_priority').columns(['status', 'priority', 'waiting_since', 'id']).execute();
  await index('tasks_by_place').columns(['place', 'priority', 'created_at', 'id']).execute();
  await database.schema
    .createTable('model_waiters')
    .ifNotExists()
    .addColumn('key', 'text', (column) => column.primaryKey())
    .addColumn('task_id', 'text', required)
    .addColumn('since', 'double precision', required)
    .addColumn('expires_at', 'double precision', required)
    .execute();
}

async function addGroups(database: Database, engine: Engine): Promise<void> {
  await database.schema
    .createTable('task_groups')
    .ifNotExists()
    .addColumn('id', 'text', (column) => column.primaryKey())
    .addColumn('task_id', 'text', ofTask)
    .addColumn('open_key', 'text', (column) => column.unique())
    .addColumn('repos', 'text', required)
    .addColumn('revision', 'integer')
    .addColumn('decisions', 'text', required)
    .addColumn('outcome', 'text')
    .addColumn('created_at', 'text', required)
    .execute();
  const lacks = await lackingColumns(database, engine);
  const tasks = database.schema.alterTable('tasks');
  if (lacks('group_id')) await tasks.addColumn('group_id', 'text').execute();
  if (lacks('part')) await tasks.addColumn('part', 'integer').execute();
  await database.schema.createIndex('tasks_by_group').ifNotExists().on('tasks').column('group_id').execute();
  await database.schema
    .createIndex('groups_by_outcome')
    .ifNotExists()
    .on('task_groups')
    .column('outcome')
    .execute();
}

/** SQLite has no `add column if not exists`, and PostgreSQL undoes a migration that was killed. */
async function lackingColumns(database: Database, engine: Engine): Promise<(column: string) => boolean> {
  if (engine !== 'sqlite') return () => true;
  const { rows } = await sql<{ name: string }>`select name from pragma_table_info('tasks')`.execute(database);
  return (column) => !rows.some(({ name }) => name === column);
}

export async function migrate(database: Database, engine: Engine): Promise<void> {
  const migrations: Record<string, Migration> = {
    '0001-tables': { up: (connection) => createTables(connection, engine) },
    '0002-own-gates': { up: addOwnGates },
    '0003-recipes': { up: addRecipes },
    '0004-lessons': { up: (connection) => addLessons(connection, engine) },
    '0005-uploads': { up: addUploads },
    '0006-token-expiry': { up: addTokenExpiry },
    '0007-backlog': { up: (connection) => addBacklog(connection, engine) },
    '0008-groups': { up: (connection) => addGroups(connection, engine) },
  };

  const migrator = new Migrator({ db: database, provider: { getMigrations: async () => migrations } });
  const { error } = await migrator.migrateToLatest();
  if (messageOf(error).startsWith('corrupted migrations')) {
    throw new InputError('The database was written by a newer version of HULA. Upgrade HULA to open it.');
  }
  if (error) throw error;
}
