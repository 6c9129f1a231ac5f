import { type Command, Option } from 'commander';
import { duration } from '../contracts/fields.ts';
import {
  describeExpiry,
  hasExpired,
  type IssuedToken,
  ROLES,
  type Role,
  type Token,
  type User,
} from '../contracts/users.ts';
import { ensureAdminToken } from '../lib/config/secrets.ts';
import { loadSettings } from '../lib/config/settings.ts';
import { InputError } from '../lib/system/errors.ts';
import { connect } from './client.ts';
import { asList, checked } from './options.ts';
import { command, inform, plain, print, printJson, table } from './terminal.ts';

interface UserOptions {
  role?: Role;
  aliases?: string[];
  json?: boolean;
}

interface NewToken {
  user?: string;
  label?: string;
  expiresIn?: string;
}

const userPath = (name: string): string => `/users/${encodeURIComponent(name)}`;

function withUserOptions(command: Command): Command {
  return command
    .addOption(new Option('--role <role>', '(default for a new user: reviewer)').choices(ROLES))
    .option('--aliases <names>', 'the same person in trackers, such as "jdoe (github)"', asList)
    .option('--json', 'print JSON');
}

function expiryOption(): Option {
  return new Option('--expires-in <time>', 'how long the token lasts, such as 12h or 90d').argParser((text) =>
    checked('--expires-in', duration, text),
  );
}

function expiryOf(token: Token): string {
  if (!token.expiresAt) return 'never';
  return `${describeExpiry(token.expiresAt)}${hasExpired(token) ? ' (expired)' : ''}`;
}

/** The token alone goes to standard output, so that a script can take it. */
async function issueToken(wanted: NewToken, json: boolean | undefined): Promise<void> {
  const issued = await connect().json<IssuedToken>('/tokens', wanted);
  if (json) return printJson(issued);
  const expiry = issued.expiresAt ? `, and expires at ${describeExpiry(issued.expiresAt)}` : '';
  inform(
    `This token of ${issued.user} is shown only now${expiry}. \`${command(`token revoke ${issued.id}`)}\` ends it.`,
  );
  print(issued.token);
}

export function addUserCommands(program: Command): void {
  const group = program.command('user').description('manage users; for admins');

  withUserOptions(group.command('add <name>').description('add a user, and print their first token'))
    .option('--no-token', 'for someone who signs in through a proxy')
    .addOption(expiryOption())
    .action(async (name: string, options: UserOptions & NewToken & { token: boolean }) => {
      const { role, aliases, token, expiresIn, json } = options;
      if (expiresIn && !token) throw new InputError('--expires-in: cannot go with --no-token.');
      const user = await connect().json<User>('/users', { name, role, aliases });
      inform(`Added ${user.name} as ${user.role}.`);
      if (token) await issueToken({ user: user.name, expiresIn }, json);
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
      print(
        table(
          ['USER', 'ROLE', 'ALIASES'],
          users.map(({ name, role, aliases }) => [name, role, aliases.join(', ')]),
          'There is only the built-in admin.',
        ),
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
    .addOption(expiryOption())
    .action((wanted: NewToken) => issueToken(wanted, group.opts().json));

  group
    .command('list')
    .description("list your tokens; for admins, everyone's")
    .action(async () => {
      const { tokens } = await connect().json<{ tokens: Token[] }>('/tokens');
      if (group.opts().json) return printJson({ tokens });
      print(
        table(
          ['ID', 'USER', 'MADE', 'EXPIRES', 'LABEL'],
          tokens.map((token) => [
            token.id,
            token.user,
            token.createdAt.slice(0, 10),
            expiryOf(token),
            token.label,
          ]),
          'No tokens.',
        ),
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
