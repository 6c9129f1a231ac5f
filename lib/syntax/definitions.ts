import type { Node } from 'web-tree-sitter';
import { LIMITS } from '../../contracts/limits.ts';
import { readSyntax } from './parser.ts';

/** Lines count from 0, and `end` is the last one. */
export interface Definition {
  name: string;
  isType: boolean;
  start: number;
  end: number;
  /** The line that holds the name, below any decorators. */
  header: number;
}

const TYPES = [
  'abstract_class_declaration',
  'annotation_type_declaration',
  'class',
  'class_declaration',
  'class_definition',
  'class_specifier',
  'enum_declaration',
  'enum_item',
  'enum_specifier',
  'impl_item',
  'interface_declaration',
  'module',
  'object_declaration',
  'record_declaration',
  'struct_declaration',
  'struct_item',
  'struct_specifier',
  'trait_declaration',
  'trait_item',
  'type_alias_declaration',
  'type_item',
  'type_spec',
];

const FUNCTIONS = [
  'compact_constructor_declaration',
  'constructor_declaration',
  'function_declaration',
  'function_definition',
  'function_item',
  'generator_function_declaration',
  'macro_definition',
  'method',
  'method_declaration',
  'method_definition',
  'singleton_method',
];

/** Anonymous functions are named after their assignment target. HOLDERS maps node types to that field. */
const ANONYMOUS = ['arrow_function', 'function_expression'];
const HOLDERS: Record<string, string> = {
  variable_declarator: 'name',
  assignment_expression: 'left',
  pair: 'key',
  field_definition: 'property',
  public_field_definition: 'name',
};

const NODE_TYPES = [...TYPES, ...FUNCTIONS, ...ANONYMOUS];

function nameOf(node: Node, type: string): Node | null {
  // In C and C++, `struct point` is also how a type is used.
  if (type.endsWith('_specifier') && !node.childForFieldName('body')) return null;
  const name = node.childForFieldName(type === 'impl_item' ? 'type' : (HOLDERS[type] ?? 'name'));
  return name ? innermost(name) : innermost(node.childForFieldName('declarator'));
}

/** `a.b.run`, `Queue<T>` and `*Queue::run(int)` each hold one plain name. */
function innermost(node: Node | null): Node | null {
  if (!node || node.childCount === 0) return node;
  const inner = ['declarator', 'property', 'name', 'type']
    .map((field) => node.childForFieldName(field))
    .find(Boolean);
  return inner
    ? innermost(inner)
    : node.type === 'reference_declarator'
      ? innermost(node.lastNamedChild)
      : node;
}

export interface DefinitionNode {
  name: Node;
  isType: boolean;
  /** The class or the function itself. */
  node: Node;
  /** With its decorators, or with what it is assigned to. */
  whole: Node;
}

export function findDefinitionNodes(root: Node): DefinitionNode[] {
  return root.descendantsOfType(NODE_TYPES).flatMap(toDefinitionNode);
}

function toDefinitionNode(found: Node): DefinitionNode[] {
  const { type } = found;
  const node = ANONYMOUS.includes(type) ? found.parent : found;
  const name = node && (node === found || node.type in HOLDERS) && nameOf(node, node.type);
  if (!node || !name) return [];

  const parent = type.endsWith('_definition') ? node.parent : null;
  const whole = parent?.type === 'decorated_definition' ? parent : node;
  return [{ name, isType: TYPES.includes(type), node: found, whole }];
}

function toDefinition({ name, isType, whole }: DefinitionNode): Definition {
  return {
    name: name.text,
    isType,
    start: whole.startPosition.row,
    end: whole.endPosition.row,
    header: name.startPosition.row,
  };
}

/** Classes, functions and their like, in the order of the file. */
export async function findDefinitions(path: string, text: string): Promise<Definition[]> {
  return (await readSyntax(path, text, (root) => findDefinitionNodes(root).map(toDefinition))) ?? [];
}

/** As `Type.member`, for a member of a type. */
export function fullNameOf(definition: Definition, all: Definition[]): string {
  const owner = all.findLast(
    (type) =>
      type.isType && type !== definition && type.start <= definition.start && definition.end <= type.end,
  );
  return owner ? `${owner.name}.${definition.name}` : definition.name;
}

/** The full names of the wanted definitions that exist. Names that a model invented are dropped. */
export function existingSymbols(wanted: string[], all: Definition[]): string[] {
  const names = all.map((definition) => fullNameOf(definition, all));
  const found = wanted.flatMap((symbol) => {
    const name = symbol.trim().replace(/::|#/g, '.').replace(/\(.*$/s, '');
    return (
      names.find((full) => full === name) ??
      names.find((full) => `.${full}`.endsWith(`.${name.split('.').at(-1)}`)) ??
      []
    );
  });
  return [...new Set(found)].filter((name) => name.length <= LIMITS.name).slice(0, LIMITS.symbols);
}
