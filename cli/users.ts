import { type Command, Option } from 'commander';
import { type IssuedToken, ROLES, type Role, type Token, type User } from '../contracts/users.ts';
import { ensureAdminToken } from '../lib/config/secrets.ts';
import { loadSettings } from '../lib/config/settings.ts';
import { connect } from './client.ts';
import { asList } from './tasks/options.ts';
import { columns, command, inform, plain, print, printJson } from './terminal.ts';

interface UserOptions {
  role?: Role;
  aliases?: string[];
  json?: boolean;
}

const userPath = (name: string): string => `/users/${encodeURIComponent(name)}`;

function withUserOptions(command: Command): Command {
  return command
    .addOption(new Option('--role <role>', '(default for a new user: reviewer)').choices(ROLES))
    .option('--aliases <names>', 'the same person in trackers, such as "jdoe (github)"', asList)
    .option('--json', 'print JSON');
}

function printTable(heads: string[], rows: string[][], ifEmpty: string): void {
  print(rows.length > 0 ? plain(columns([heads, ...rows]).join('\n')) : ifEmpty);
}

/** The token alone goes to standard output, so that a script can take it. */
async function issueToken(
  user: string | undefined,
  label: string | undefined,
  json: boolean | undefined,
): Promise<void> {
  const issued = await connect().json<IssuedToken>('/tokens', { user, label });
  if (json) return printJson(issued);
  inform(
    `This token of ${issued.user} is shown only now. \`${command(`token revoke ${issued.id}`)}\` ends it.`,
  );
  print(issued.token);
}

export function addUserCommands(program: Command): void {
  const group = program.command('user').description('manage users; for admins');

  withUserOptions(group.command('add <name>').description('add a user, and print their first token'))
    .option('--no-token', 'for someone who signs in through a proxy')
    .action(async (name: string, { role, aliases, token, json }: UserOptions & { token: boolean }) => {
      const user = await connect().json<User>('/users', { name, role, aliases });
      inform(`Added ${user.name} as ${user.role}.`);
      if (token) await issueToken(user.name, undefined, json);
      else if (json) printJson(user);
    });

  withUserOptions(group.command('set <name>').description("change a user's role or aliases")).action(
    async (name: string, { role, aliases, json }: UserOptions) => {
      const user = await connect().json<User>(userPath(name), { role, aliases }, 'PATCH');
      if (json) printJson(user);
      else print(`${user.name} has the role ${user.role}.`);
    },
  );

  group
    .command('list')
    .description('list the users')
    .option('--json', 'print JSON')
    .action(async ({ json }) => {
      const { users } = await connect().json<{ users: User[] }>('/users');
      if (json) return printJson({ users });
      printTable(
        ['USER', 'ROLE', 'ALIASES'],
        users.map(({ name, role, aliases }) => [name, role, aliases.join(', ')]),
        'There is only the built-in admin.',
      );
    });

  group
    .command('remove <name>')
    .description('remove a user, with their tokens')
    .action(async (name: string) => {
      await connect().remove(userPath(name));
      print(`Removed ${plain(name)}.`);
    });
}

export function addTokenCommands(program: Command): void {
  const group = program
    .command('token')
    .description("print the built-in admin's token, or manage those of users")
    .option('--json', 'print JSON')
    .configureHelp({ showGlobalOptions: true })
    .action(({ json }) => {
      const token = ensureAdminToken(loadSettings());
      if (json) printJson({ token });
      else print(token);
    });

  group
    .command('create')
    .description('make a token')
    .option('--user <name>', 'for admins: whose (default: yours)')
    .option('--label <text>', 'what it is for')
    .action(({ user, label }) => issueToken(user, label, group.opts().json));

  group
    .command('list')
    .description("list your tokens; for admins, everyone's")
    .action(async () => {
      const { tokens } = await connect().json<{ tokens: Token[] }>('/tokens');
      if (group.opts().json) return printJson({ tokens });
      printTable(
        ['ID', 'USER', 'MADE', 'LABEL'],
        tokens.map(({ id, user, createdAt, label }) => [id, user, createdAt.slice(0, 10), label]),
        'No tokens.',
      );
    });

  group
    .command('revoke <id>')
    .description('revoke a token, and end its sessions')
    .action(async (id: string) => {
      await connect().remove(`/tokens/${encodeURIComponent(id)}`);
      print('Revoked.');
    });
}
