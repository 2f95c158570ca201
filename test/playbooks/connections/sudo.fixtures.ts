export const template = (text) => async (user, command) =>
  text.replaceAll("{{jet_sudo_user}}", () => user).replaceAll("{{jet_command}}", () => command);
