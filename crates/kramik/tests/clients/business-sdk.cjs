const { FacebookAdsApi, Page } = require('facebook-nodejs-business-sdk');

const origin = process.argv[2];
Object.defineProperty(FacebookAdsApi, 'GRAPH', { get: () => origin });
if (!FacebookAdsApi.GRAPH.startsWith('http://127.0.0.1:')) throw new Error('it would call Meta');
// The last argument turns off the crash reporter.
FacebookAdsApi.init('page-token', 'en_US', false);
new Page('1001').createMessage([], { recipient: { id: '7' }, message: { text: 'from the Business SDK' } });
