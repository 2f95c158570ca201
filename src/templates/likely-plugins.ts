const PLUGIN_TYPE = /Type"?: *["']?(?!AWS::|Custom::|Alexa::)\w+::/;
const PLUGIN_CALL = /(Call|Deferred|Function(?="?:))"?:?[\s["'-]*\w+::/;

/** Only a guess, made before parsing so that the sandbox can start meanwhile. */
export const seemsToUsePlugins = (text: string): boolean => PLUGIN_TYPE.test(text) || PLUGIN_CALL.test(text);
