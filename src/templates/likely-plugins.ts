const PLUGIN_TYPE = /Type"?: *["']?(?!AWS::|Custom::|Alexa::)\w+::/;
const PLUGIN_CALL = /(Call|Deferred|Function(?="?:))"?:?[\s["'-]*\w+::/;

/** A guess from the raw text, so that the sandbox can start while the template is parsed. */
export const seemsToUsePlugins = (text: string): boolean => PLUGIN_TYPE.test(text) || PLUGIN_CALL.test(text);
