// Calls Kramik through the types that openapi-typescript makes of its OpenAPI file.
import createClient from 'openapi-fetch';
import type { paths } from './schema';

const [baseUrl, key, url] = process.argv.slice(2);
const client = createClient<paths>({ baseUrl, headers: { authorization: `Bearer ${key}` } });
client
  .POST('/api/v1/replies', {
    body: { account: '1001', to: '7', parts: [{ type: 'image', url }, { type: 'text', text: 'from TypeScript' }] },
  })
  .then(({ data, error }) => {
    if (!data?.id.startsWith('rep_')) throw new Error(JSON.stringify(error));
  });
