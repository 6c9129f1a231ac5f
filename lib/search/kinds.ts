import { isParsedCode } from '../syntax/parser.ts';

export const KINDS = ['source', 'test', 'example', 'markup', 'doc', 'config', 'foreign'] as const;

/** `markup` is styles, templates and SQL. `foreign` is vendored or generated, and is found by its path alone. */
export type FileKind = (typeof KINDS)[number];

const FOREIGN =
  /(^|\/)(node_modules|bower_components|_vendor|vendored|third[_-]?party|dist|__generated__)\/|^vendor\/|\/vendor\/(.+\/|[^/]+\.(js|css)$)|[.-](min|bundle)\.(js|css)$|(\.pb\.(go|cc|h)|_pb2\.py)$|\.(map|lock|snap|svg)$|(^|\/)(package-lock\.json|pnpm-lock\.yaml|go\.sum)$/;
const BINARY =
  /\.(png|jpe?g|gif|ico|webp|pdf|mo|zip|gz|jar|class|woff2?|ttf|otf|eot|mp[34]|wasm|so|dll|exe)$/i;
const TEST =
  /(^|\/)([Tt]ests?|specs?|__tests__|__mocks__|testdata|e2e|[\w.]+\.Tests?|\w+Test)\/|(^|\/)(test_[^/]*|tests\.\w+)$|([._-](test|spec)|[a-z0-9](Tests?|Spec))\.\w+$/;
const EXAMPLE = /^(?!(.*\/)?src\/)(.*\/)?(docs?|examples?|demos?|samples?|tutorials?|bench(es|marks?)?)\//;
const DOC =
  /\.(mdx?|rst|adoc|txt|qmd|rmd|ipynb|tex|pot?)$|(^|\/)(README|CHANGES|CHANGELOG|LICENSE|AUTHORS|NOTICE)$/i;
const LISTS = /(^|\/)(requirements[\w-]*|constraints|CMakeLists|robots)\.txt$/;
const MARKUP =
  /\.(s?css|sass|less|styl|html?|jinja2?|j2|hbs|ejs|erb|twig|njk|liquid|mustache|tmpl|jsp|cshtml|sql|graphql|proto)$/i;
const UNPARSED_CODE =
  /\.(vue|svelte|astro|swift|scala|groovy|dart|lua|exs?|erl|hs|ml|clj|fs|jl|r|pl|pm|mm?|zig|pyx|pxd|cu|sol|f90|vb)$/i;

export function kindOf(path: string): FileKind {
  if (FOREIGN.test(path) || BINARY.test(path)) return 'foreign';
  if (TEST.test(path)) return 'test';
  if (DOC.test(path) && !LISTS.test(path)) return 'doc';

  const isCode = isParsedCode(path) || UNPARSED_CODE.test(path);
  if (!isCode && !MARKUP.test(path)) return 'config';
  if (EXAMPLE.test(path)) return 'example';
  return isCode ? 'source' : 'markup';
}

/** A file's short name: with no extension, or its folder's name for an index file. */
export function nameOf(path: string): string {
  const parts = path.split('/');
  const stem = (parts.at(-1) ?? '').replace(/(?<=.)\.[^.]*$/, '').replace(/\.d$/, '');
  return /^(index|__init__|mod|lib|main)$/.test(stem)
    ? (parts.findLast((part, index) => index < parts.length - 1 && part !== 'src') ?? stem)
    : stem;
}

/** The name of the file that a test is named after. */
export function subjectOf(testPath: string): string {
  const name = nameOf(testPath.replace(/\/tests\.\w+$/, '/index.x'));
  return name.replace(/^test_|^Test(?=[A-Z])|[._-](tests?|spec)$|(?<=[a-z0-9])(Tests?|Spec|TestCase)$/, '');
}
