# Takes sensor readings and publishes them over MQTT; fetches firmware from a file server, through a proxy.
require "json"
require "logger"
require "net/http"
require "open3"

LOG = Logger.new("/var/log/telemetry/production.log", progname: "telemetry")

def publish(device)
  File.write("/var/spool/readings/#{device}-#{rand(1 << 30)}.json", JSON.generate(celsius: rand(30)))
  arguments = %W[-h 127.0.0.1 -u ingest -P tulip -V 5 -q 1 -i ingest-#{rand(9999)} -t sensors/#{device} -m reading]
  output, status = Open3.capture2e("timeout", "3", "mosquitto_pub", *arguments)
  raise IOError, "publish to 127.0.0.1:1883 failed: #{output.lines.first&.strip || 'timed out'}" unless status.success? && output.empty?

  LOG.warn("device #{device} clock is #{rand(40..90)}s ahead") if device.to_i % 5 == 0
  LOG.info("reading of device #{device} published")
end

def firmware(device)
  response = Net::HTTP.start("127.0.0.1", 8081, "127.0.0.1", 3128, read_timeout: 4, max_retries: 0) do |http|
    http.get("/firmware/manifest.json")
  end
  raise IOError, "firmware manifest from 127.0.0.1:8081: HTTP #{response.code}" unless response.code == "200"

  LOG.info("device #{device} offered firmware #{JSON.parse(response.body).fetch('version')}")
end

run lambda { |env|
  _, action, device = env["PATH_INFO"].split("/")
  begin
    case action
    when "readings" then publish(device)
    when "firmware" then firmware(device)
    when "reports" then Integer("Q3")
    else next [404, {}, []]
    end
    [200, {}, ["ok"]]
  rescue StandardError => e
    LOG.error("#{env['PATH_INFO']}: #{e.class} (#{e.message.lines.first.strip})\n  #{e.backtrace.first(4).join("\n  ")}")
    [500, {}, []]
  end
}
