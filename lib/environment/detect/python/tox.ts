import { z } from 'zod';
import { anyTable, type RepoFiles } from '../files.ts';

const pyprojectSchema = z.object({ tool: z.object({ tox: anyTable }).catch({ tox: {} }) });

function iniSetting(source: string, section: string, key: string, depth = 0): string[] {
  const body = source.split(/^(?=\[)/m).find((part) => part.startsWith(`[${section}]`)) ?? '';
  const value = new RegExp(`^${key} *=(.*(?:\\n(?:[ \\t#].*|(?=\\n)))*)`, 'm').exec(body)?.[1] ?? '';
  return value
    .replace(/\\\n\s*/g, ' ')
    .split('\n')
    .map((line) => line.replace(/(^|\s)#.*/, '').trim())
    .flatMap((line) => {
      const [, other, name] = /^\{\[([^\]]+)\](\w+)\}$/.exec(line) ?? [];
      return other && name && depth < 2 ? iniSetting(source, other, name, depth + 1) : line;
    });
}

/** The lines of a setting of tox's default environment. Those for some environments only are left out. */
export function toxSetting(files: RepoFiles, folder: string, key: string): string[] {
  const { tox } = files.read(folder, 'pyproject.toml', pyprojectSchema).tool;
  const inToml = anyTable.parse(tox.env_run_base ?? files.read(folder, 'tox.toml', anyTable).env_run_base)[
    key
  ];
  const source = `${files.text(folder, 'tox.ini', 'setup.cfg')}\n${tox.legacy_tox_ini ?? ''}`;
  const lines = Array.isArray(inToml)
    ? inToml.map((entry) =>
        [entry]
          .flat()
          .filter((word) => typeof word === 'string')
          .join(' '),
      )
    : iniSetting(source, 'testenv', key);
  return lines
    .filter((line) => !/^[\w{},.!-]+: /.test(line))
    .map((line) =>
      line
        .replace(/\{posargs:?([^{}]*)\}/g, '$1')
        .replace(/\{tox(inidir|_root)\}/g, '.')
        .replace(/\{env_?python\}/g, 'python')
        .replace(/\{[^{}]*\}/g, '$$UNKNOWN')
        .trim(),
    )
    .filter(Boolean);
}
