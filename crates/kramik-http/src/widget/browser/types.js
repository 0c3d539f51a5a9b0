// The shapes that the widget's files share. This file holds no code, and is not served.

/**
 * What the server answers to `look`.
 * @typedef {{kind: string, hash: string | null}} Picture
 * @typedef {{title: string, action: {payload?: string, url?: string}}} Button
 * @typedef {{title: string, payload?: string}} Choice
 * @typedef {{title: string, subtitle: string | null, image: Picture | null, buttons: Button[], product: string | null}} Card
 * @typedef {{name: string, price: string, options: string, left: number | null}} Offer
 * @typedef {{mine?: string, has_picture: boolean, seq: number, shown: boolean, by_person: boolean, text: string | null, media: Picture[], cards: Card[], buttons: Button[], choices: Choice[]}} Bubble
 * @typedef {{shop: string, after: unknown, chat: string | null, restart: boolean, bubbles: Bubble[], typing: boolean, offers: Record<string, Offer | null>, product: string | null, pause: boolean}} View
 */

/**
 * What the visitor wrote, tapped or attached. A picture is in Base64.
 * @typedef {{text: string, payload?: string, picture?: string}} Content
 */

/**
 * The bubbles of one chat that have been on the screen.
 * @typedef {{chat: string | null, shown: number[]}} Receipt
 */

/**
 * A message in the outbox, stored as JSON. `receipt` is what had been seen when it was written. A
 * stopped message goes only when the visitor asks again.
 * @typedef {{message: Content & {id: string, product?: string}, receipt: Receipt, at: number, isStopped?: boolean}} Outgoing
 */

export {};
