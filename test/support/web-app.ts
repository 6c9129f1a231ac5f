import { GREETER } from './greeter.ts';

/** The greeter as a web page. */
export const WEB_APP = {
  ...GREETER,
  'package.json': '{ "type": "module" }\n',
  '.hula.yml': 'setup: []\nchecks: []\n',
  'server.js': `import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { greet } from './src/greet.js';
writeFileSync('server.log', 'Started.');
createServer((_, response) => response.end(\`<!doctype html><h1 style="font: 90px sans-serif">\${greet('World')}</h1>\`)).listen(3000);
`,
};
export const HOME_PAGE = { command: 'node server.js', url: 'http://localhost:3000/' };
