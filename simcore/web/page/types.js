/**
 * A table as it is being typed, which may not be valid yet.
 * @typedef {object} EditorTable
 * @property {string} dice
 * @property {string} effect
 * @property {boolean} deck
 * @property {Record<string, string>[]} rows each has roll, result, effect, worth and the columns
 * @property {string[]} [columns] the names of the numbers that each row gives
 */

/**
 * All that a visitor has done to one system. `work.py` reads it.
 * @typedef {object} Work
 * @property {string} system
 * @property {string} edition a digest of the rules that this work began from
 * @property {Record<string, string>} settings as typed
 * @property {string} deadline
 * @property {string} aim "least" or "most": which side of the target counts
 * @property {Record<string, EditorTable | null>} tables laid over the text; null takes one out
 * @property {string} [tallies] new counts, laid over the text
 * @property {string} [text] house rules or a whole game, once they are edited
 * @property {string} [game] a game of the visitor's own, as it came
 * @property {string} [card] the adopted strategy card, which only the engine reads
 * @property {string} [log] the journey in play, which only the engine reads
 * @property {{name: string, work: Work}[]} [trips] those side by side, of this game or others
 */

/**
 * What a visitor is looking at.
 * @typedef {object} Place
 * @property {string} view
 * @property {string} table
 * @property {string} journey "typical", "worst" or a number
 * @property {string} sliders the settings that an embedded chart offers
 */

/** @typedef {{work: Work, place: Place}} State */

/**
 * One setting's control, from `form.py`.
 * @typedef {object} Control
 * @property {string} name
 * @property {string} label
 * @property {string} help
 * @property {"slider" | "number" | "switch" | "choice" | "condition" | "formula" | "route" |
 *   "text"} kind a condition is a choice of yes or no, and a formula one among options
 * @property {string} usual
 * @property {string} blank what an empty box means
 * @property {string} unit
 * @property {string} group
 * @property {boolean} main
 * @property {boolean} staged
 * @property {boolean} first_only a single value is for the first stage alone
 * @property {number} low
 * @property {number} high
 * @property {[string, string][]} options each value, and its words
 * @property {string} example of a formula or a route
 * @property {string} names what a formula can read, or the setting that a route's length replaces
 * @property {boolean} spells_usual its usual value is a formula to show in a box
 * @property {[string, string][][]} terrain a stretch has at most one option from each group
 */

/**
 * The settings as they were typed, read by `form.py` even if they have mistakes.
 * @typedef {{text: string, stretches: [string, string[]][], total: string}} TypedRoute
 * @typedef {{chips: Record<string, string>, routes: Record<string, TypedRoute>}} Typed
 */

/**
 * @typedef {object} Problem
 * @property {string} message
 * @property {string} marked the text at fault, with carets under it
 * @property {string} names those that would be right, if they are many
 * @property {string} setting
 * @property {number} stage from 1, or 0
 * @property {string} table
 * @property {number} row from 1, or 0
 * @property {number} line from 1, or 0
 */

/**
 * @typedef {object} Form
 * @property {Control[]} controls
 * @property {Control} deadline
 * @property {boolean} is_timed
 * @property {boolean} is_changed the rules are not as written
 * @property {boolean} is_whole the text is a whole game, and not house rules
 * @property {boolean} is_readable so that its tables can be shown
 * @property {string} text with the work's tables written into it
 * @property {Record<string, EditorTable>} sheets
 * @property {Record<string, string[]>} odds
 * @property {string[]} edited the tables that differ from those as written
 * @property {string} tallies
 * @property {Record<string, string>} written each rule as its author has it
 * @property {string} aim "least" or "most", where the visitor has chosen neither
 * @property {{name: string, text: string} | null} own_game if the text now has another name
 * @property {string} credit HTML
 */

/**
 * What the engine gives back. Which parts it has depends on the question.
 * @typedef {object} Reply
 * @property {string} [edition]
 * @property {Problem[]} [problems]
 * @property {Form} [form]
 * @property {Record<string, string>} [html] by the id of the element that shows it
 * @property {string[]} [idle] the settings that cannot matter
 * @property {Typed} [typed]
 * @property {Record<string, string>} [assumed] by setting, how a list was fitted to the party
 * @property {Record<string, string>} [settings] to be set
 * @property {string} [message] says what was set
 * @property {number} [target] the deadline that was played to
 * @property {{name: string, type: string, text: string}} [file]
 * @property {{name: string, sheet: EditorTable}[]} [found] the tables of an uploaded file
 * @property {boolean} [is_only_table] the file has no other table, sound or not
 * @property {string[]} [notes]
 * @property {Work} [work]
 * @property {number} [done] only so much is done: ask again, with this
 * @property {string} [log] the log of Play, with its last step played or refused
 */

/**
 * A journey in play, which `Work.log` holds as JSON. `journey_log.py` fills in each step.
 * @typedef {{action: string, value?: string, changes?: Record<string, string>}} Step
 * @typedef {object} JourneyLog
 * @property {number} format
 * @property {number} seed
 * @property {boolean} asks_rolls
 * @property {boolean} asks_choices
 * @property {Record<string, string>} settings
 * @property {Step[]} steps
 */

/** @typedef {{ask: string, work: Work, [option: string]: unknown}} Question */

/**
 * @typedef {object} ListedGame
 * @property {string} name
 * @property {string} title
 * @property {string} group
 * @property {string} edition
 * @property {string[]} settings their names
 */

/**
 * @typedef {object} Opening
 * @property {"server" | "worker"} engine
 * @property {ListedGame[]} systems
 * @property {[Question, Reply][]} replies worked out beforehand
 * @property {string} accepts the endings of the files that can be uploaded
 * @property {number} most_bytes
 */

export {};
