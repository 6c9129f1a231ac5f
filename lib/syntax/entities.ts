import { posix } from 'node:path';
import type { Node } from 'web-tree-sitter';
import { type DefinitionNode, findDefinitionNodes } from './definitions.ts';
import { languageOf, readSyntax } from './parser.ts';

/** In these languages, all code is in a class. In others, top-level code belongs to the file as a pseudo-class. */
const CLASSES_ONLY = ['java', 'c_sharp'];
const WITH_OVERLOADS = ['java', 'c_sharp', 'kotlin', 'cpp'];
const ANONYMOUS_CLASSES = ['object_creation_expression', 'enum_constant'];
const THE_FILE = '(file)';

const PACKAGE_DECLARATIONS: Record<string, string[]> = {
  java: ['package_declaration'],
  kotlin: ['package_header'],
  c_sharp: ['namespace_declaration', 'file_scoped_namespace_declaration'],
  php: ['namespace_definition'],
};

/** A file's classes and methods by name, each with its source text. */
export interface Entities {
  package: string;
  classes: Map<string, string>;
  methods: Map<string, string>;
}

/** A file that cannot be parsed has a package and nothing more. */
export async function findEntities(path: string, text: string): Promise<Entities> {
  const language = languageOf(path) ?? '';
  const folder = `${posix.dirname(path)}/`;
  const found = await readSyntax(path, text, (root) => ({
    package: declaredPackage(root, language) ?? folder,
    ...readMembers(root, text, language),
  }));
  return found ?? { package: folder, classes: new Map(), methods: new Map() };
}

function declaredPackage(root: Node, language: string): string | undefined {
  const declaration = root.namedChildren.find(({ type }) => PACKAGE_DECLARATIONS[language]?.includes(type));
  return declaration?.namedChildren.find(({ type }) => /identifier$|name$/.test(type))?.text;
}

interface Scope {
  name: string;
  end: number;
}

function readMembers(root: Node, text: string, language: string): Omit<Entities, 'package'> {
  const [classes, methods] = [new Map<string, string>(), new Map<string, string>()];
  const append = (to: Map<string, string>, name: string, part: string): unknown =>
    to.set(name, (to.get(name) ?? '') + part);

  const scopes: Scope[] = [];
  let position = 0;
  // Text between members belongs to the class. Blank lines are ignored, since adding a member adds some.
  const advanceTo = (end: number): void => {
    const between = text.slice(position, end).replace(/^[ \t]*(\n|$)|[ \t]+$/gm, '');
    const owner = scopes.at(-1)?.name ?? (CLASSES_ONLY.includes(language) ? undefined : THE_FILE);
    if (owner) append(classes, owner, between);
    position = Math.max(position, end);
  };
  const closeScopesBefore = (start: number): void => {
    for (let scope = scopes.at(-1); scope && scope.end <= start; scope = scopes.at(-1)) {
      advanceTo(scope.end);
      scopes.pop();
    }
    advanceTo(start);
  };

  for (const definition of findDefinitionNodes(root)) {
    const { whole, isType } = definition;
    // Local classes and functions are part of the method that holds them.
    if (whole.startIndex < position || ANONYMOUS_CLASSES.includes(whole.parent?.parent?.type ?? '')) continue;
    const start = Math.max(position, startWithAnnotations(whole));
    closeScopesBefore(start);

    const outer = scopes.at(-1)?.name;
    if (isType) {
      scopes.push({ name: [outer, definition.name.text].filter(Boolean).join('.'), end: whole.endIndex });
      continue;
    }
    const owner = receiverOf(definition) ?? outer ?? THE_FILE;
    const name = nameOf(definition) + (WITH_OVERLOADS.includes(language) ? signatureOf(definition) : '');
    const own = text.slice(start, whole.endIndex);
    append(methods, `${owner}#${name}`, own);
    append(classes, owner, own);
    position = whole.endIndex;
  }
  closeScopesBefore(text.length);
  return { classes, methods };
}

/** In TypeScript and Rust, annotations are siblings of the node that they annotate. */
function startWithAnnotations(node: Node): number {
  const before = node.previousNamedSibling;
  return before && ['decorator', 'attribute_item'].includes(before.type)
    ? startWithAnnotations(before)
    : node.startIndex;
}

/** The name, qualified by its assignment target or by the trait that it implements. */
function nameOf({ name, whole }: DefinitionNode): string {
  if (whole.type === 'assignment_expression') return whole.childForFieldName('left')?.text ?? name.text;
  const trait = whole.parent?.parent?.childForFieldName('trait');
  return trait ? `${trait.text}::${name.text}` : name.text;
}

/** Go and C++ declare the receiver type on the method. */
function receiverOf({ node, name }: DefinitionNode): string | undefined {
  const receiver = node.childForFieldName('receiver')?.descendantsOfType('type_identifier')[0];
  const scope = name.parent?.type === 'qualified_identifier' ? name.parent.childForFieldName('scope') : null;
  return (receiver ?? scope)?.text.replace(/<.*/s, '');
}

/** The parameters' types, so that renaming a parameter keeps the method. */
function signatureOf({ node }: DefinitionNode): string {
  const [list] = node.descendantsOfType(['formal_parameters', 'parameter_list', 'function_value_parameters']);
  const parameters = list?.namedChildren.filter(({ type }) => /parameter(_declaration)?$/.test(type)) ?? [];
  return `(${parameters.map(typeOf).join(',')})`;
}

function typeOf(parameter: Node): string {
  const value = parameter.children.findIndex(({ type }) => type === '=');
  const parts = value < 0 ? parameter.children : parameter.children.slice(0, value);
  const name = parameter.childForFieldName('name');
  const isName = (part: Node): boolean =>
    name ? part.id === name.id : /^(identifier|variable_declarator)$/.test(part.type);
  return parts
    .filter((part) => !isName(part) && !/^(modifiers|attribute_list|:)$|comment/.test(part.type))
    .map(({ type, text }) => (type.endsWith('_declarator') ? text.replace(/[A-Za-z_]\w*/, '') : text))
    .join('')
    .replace(/\s+/g, '');
}
