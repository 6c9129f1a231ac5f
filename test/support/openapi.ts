import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';

/** The file of each vendor's OpenAPI document, and what a stand-in's paths have before the document's own. */
const DOCUMENTS = {
  github: ['api.github.com.json', '/api/v3'],
  gitea: ['gitea-swagger.v1.json', '/api/v1'],
  gitlab: ['gitlab-v4.json', ''],
  bitbucket: ['bitbucket-cloud-2.0.json', '/2.0'],
  'bitbucket-dc': ['bitbucket-dc-9.2.json', '/rest'],
  jira: ['jira-cloud-v3.json', ''],
};

const read = (folder, file) => JSON.parse(readFileSync(join(folder, file), 'utf8'));
const newAjv = () =>
  new Ajv({ strict: false, validateFormats: false, validateSchema: false, allErrors: true });
const withoutNulls = (value) => JSON.parse(JSON.stringify(value, (_key, part) => part ?? undefined));

/** A stand-in answers with only the fields that HULA reads, so none is required of it, and a choice of shapes may fit several. */
function loosened(document, isAnswer) {
  return JSON.parse(JSON.stringify(document), (key, value) => {
    if (
      ['nullable', 'example', 'examples', 'discriminator'].includes(key) ||
      (key === 'id' && typeof value === 'string')
    )
      return undefined;
    if (key === 'required' && (isAnswer || !Array.isArray(value))) return undefined;
    return value?.oneOf ? { ...value, anyOf: value.oneOf, oneOf: undefined } : value;
  });
}

function findOperation(document, method, path) {
  const fits = (template) =>
    new RegExp(`^${template.replace(/\{head\}/, '.+').replace(/\{[^}]+\}/g, '[^/]+')}$`).test(path);
  const [template] = Object.keys(document.paths)
    .filter((candidate) => document.paths[candidate][method] && fits(candidate))
    .sort((a, b) => a.split('{').length - b.split('{').length || b.length - a.length);
  return template;
}

/**
 * Holds a stand-in's traffic against its vendor's document: paths, the names of query parameters,
 * request bodies, and the types of the fields in answers. Gives what disagrees, and what the document does not cover.
 */
export function checkTraffic(folder, { type, traffic }) {
  if (!DOCUMENTS[type]) return undefined;
  const [file, prefix] = DOCUMENTS[type];
  const document = read(folder, file);
  const follow = (node) =>
    node?.$ref
      ? node.$ref
          .split('/')
          .slice(1)
          .reduce((part, key) => part[key], document)
      : node;
  const validators = [false, true].map((isAnswer) =>
    newAjv().addSchema(
      loosened({ components: document.components, definitions: document.definitions }, isAnswer),
      'document',
    ),
  );
  const adf =
    type === 'jira' &&
    newAjv().compile(loosened({ ...read(folder, 'adf-full.json'), $schema: undefined }, false));
  const [faults, uncovered, covered] = [new Set(), new Set(), new Set()];

  function hold(label, schema, value, isAnswer) {
    if (!schema || typeof value !== 'object') return;
    const ajv = validators[Number(isAnswer)];
    if (
      !ajv.validate(
        JSON.parse(JSON.stringify(loosened(schema, isAnswer)).replaceAll('"#/', '"document#/')),
        withoutNulls(value),
      )
    )
      faults.add(`${label}: ${ajv.errorsText(ajv.errors.slice(0, 2))}`);
  }

  for (const { method, path, query, body, status, answer } of traffic) {
    const template = findOperation(document, method.toLowerCase(), path.slice(prefix.length));
    if (!template) {
      uncovered.add(`${method} ${path.replace(/\b\d{3,}\b/g, 'N')}`);
      continue;
    }
    const label = `${method} ${template}`;
    const operation = document.paths[template][method.toLowerCase()];
    const parameters = [...(document.paths[template].parameters ?? []), ...(operation.parameters ?? [])].map(
      follow,
    );
    covered.add(label);

    for (const name of Object.keys(query).filter(
      (given) => !parameters.some((known) => known.name === given),
    ))
      uncovered.add(`${label}?${name}`);
    const schemaOf = (node) => node?.schema ?? Object.values(node?.content ?? {})[0]?.schema;
    hold(
      `${label}, request`,
      schemaOf(follow(operation.requestBody) ?? parameters.find((known) => known.in === 'body')),
      body,
      false,
    );
    hold(`${label}, answer`, schemaOf(follow(operation.responses[status])), answer, true);
    if (adf && body?.body && !adf(body.body)) faults.add(`${label}: the comment is not valid ADF`);
  }
  return { operations: covered.size, faults: [...faults], uncovered: [...uncovered] };
}
