import type { Node } from 'web-tree-sitter';
import { readSyntax } from './parser.ts';

/** Lines count from 0, and `end` is the last one. */
export interface Definition {
  name: string;
  start: number;
  end: number;
  /** The line that holds the name, below any decorators. */
  header: number;
}

const DEFINITION_TYPES = [
  'abstract_class_declaration',
  'class',
  'class_declaration',
  'class_definition',
  'class_specifier',
  'constructor_declaration',
  'enum_declaration',
  'enum_item',
  'function_declaration',
  'function_definition',
  'function_item',
  'generator_function_declaration',
  'impl_item',
  'interface_declaration',
  'method',
  'method_declaration',
  'method_definition',
  'module',
  'object_declaration',
  'record_declaration',
  'singleton_method',
  'struct_declaration',
  'struct_item',
  'trait_declaration',
  'trait_item',
  'type_alias_declaration',
  'type_spec',
  'variable_declarator',
];

function nameOf(node: Node): Node | null {
  const inner = node.childForFieldName('declarator');
  if (inner) return nameOf(inner) ?? inner;
  return node.childForFieldName(node.type === 'impl_item' ? 'type' : 'name');
}

function isDefinition(node: Node): boolean {
  return node.type !== 'variable_declarator' || /function/.test(node.childForFieldName('value')?.type ?? '');
}

/** Classes, functions and their like, in the order of the file. */
export async function findDefinitions(path: string, text: string): Promise<Definition[]> {
  const definitions = await readSyntax(path, text, (root) =>
    root.descendantsOfType(DEFINITION_TYPES).flatMap((node) => {
      const name = isDefinition(node) ? nameOf(node) : null;
      if (!name) return [];
      const whole = node.parent?.type === 'decorated_definition' ? node.parent : node;
      return [
        {
          name: name.text,
          start: whole.startPosition.row,
          end: node.endPosition.row,
          header: name.startPosition.row,
        },
      ];
    }),
  );
  return definitions ?? [];
}
