# Two HTTP tools in a cascade: the model finds a city's coordinates, then asks for the forecast there.
# Weather data by Open-Meteo.com (CC BY 4.0). Its free API needs no key and is for non-commercial use.
callboard: 1

tools:
  - name: find_city
    description: Find a city's latitude and longitude. Always use this first, before get_forecast.
    kind: http
    effect: read
    label: {en: "Querying the map for {{ args.city }}…", zh: 正在查找城市…}
    parameters:
      type: object
      properties:
        city: {type: string, minLength: 2, description: "The city's name alone, exactly as the user wrote it, such as Berlin or 南京"}
      required: [city]
    config:
      url: https://geocoding-api.open-meteo.com/v1/search
      query:
        name: "{{ args.city }}"
        count: 10
        # The API matches a native name only in the language asked for. Chinese characters begin at 一.
        language: "{{ 'zh' if '一' <= args.city < '龦' else (user.language | default('en'))[:2] | lower }}"
    # Of places with one name, a village may come before the city. `results` is left out when nothing is found.
    result: >-
      {% set places = result.results | default([]) -%}
      {% for place in (places | selectattr('population', 'defined') | sort(attribute='population', reverse=true) + places)[:1] -%}
      {{ place.name }} ({{ place.country | default('no country') }}) is at latitude {{ place.latitude }}, longitude {{ place.longitude }}.
      Now call get_forecast with these.
      {%- else -%}
      No city has that name.
      {%- endfor %}

  - name: get_forecast
    description: Get the weather for today and tomorrow at the coordinates that find_city returned.
    kind: http
    effect: read
    label: {en: Querying the forecast…, zh: 正在查询天气预报…}
    parameters:
      type: object
      properties:
        latitude: {type: number, minimum: -90, maximum: 90}
        longitude: {type: number, minimum: -180, maximum: 180}
      required: [latitude, longitude]
    output_schema: {type: object, required: [current, daily]}
    config:
      url: https://api.open-meteo.com/v1/forecast
      query:
        latitude: "{{ args.latitude }}"
        longitude: "{{ args.longitude }}"
        current: temperature_2m
        daily: temperature_2m_min,temperature_2m_max,precipitation_probability_max
        forecast_days: 2
        timezone: auto
    result: >-
      {% set low, high, rain = result.daily.temperature_2m_min, result.daily.temperature_2m_max, result.daily.precipitation_probability_max -%}
      {% if (user.language | default(''))[:2] == 'zh' -%}
      现在 {{ result.current.temperature_2m }}°C。今天 {{ low[0] }} 至 {{ high[0] }}°C，降水概率 {{ rain[0] }}%。明天 {{ low[1] }} 至 {{ high[1] }}°C，降水概率 {{ rain[1] }}%。
      {%- else -%}
      It is {{ result.current.temperature_2m }}°C now.
      Today: {{ low[0] }} to {{ high[0] }}°C, with a {{ rain[0] }}% chance of rain.
      Tomorrow: {{ low[1] }} to {{ high[1] }}°C, with a {{ rain[1] }}% chance of rain.
      {%- endif %}

workflows:
  - slug: weather
    name: {en: Weather assistant, zh: 天气助手}
    public: true
    greeting:
      en: Ask me about the weather in any city. Weather data by Open-Meteo.com.
      zh: 可以问我任何城市的天气。天气数据来自 Open-Meteo.com。
    suggestions:
      - {en: "What is the weather in Berlin?", zh: 北京的天气怎么样？}
      - {en: "Will it rain in Shenzhen tomorrow?", zh: 深圳明天会下雨吗？}
    nodes:
      - {id: start, kind: start, title: {en: Start, zh: 开始}, position: {x: 0, y: 60}}
      - id: route
        kind: branch
        title: {en: "Which language?", zh: 哪种语言？}
        position: {x: 264, y: 60}
        config:
          cases: [{port: chinese, all: [{left: "{{ user.language | default('') }}", op: starts_with, right: zh}]}]
      - id: assistant
        kind: llm
        title: {en: Assistant, zh: 助手}
        position: {x: 528, y: 220}
        config:
          model: examples
          system: You report the weather. First call find_city, then call get_forecast with its coordinates, then answer briefly.
          tools: [find_city, get_forecast]
      # The small local model often answers Chinese in English. So here its words are held back, and the reply uses
      # them only if they hold no lower-case Latin letter. With a larger model, the node above can serve everyone.
      - id: chinese
        kind: llm
        title: {en: Chinese assistant, zh: 中文助手}
        position: {x: 528, y: 0}
        config:
          model: examples
          system: 你负责播报天气。先调用 find_city（city 照抄用户写的中文城市名，不要翻译），再用它给出的坐标调用 get_forecast，然后用中文简短回答。
          tools: [find_city, get_forecast]
          speak: false
          keep_calls: true
      - id: checked
        kind: reply
        title: {en: Check the answer, zh: 检查回答}
        position: {x: 792, y: 0}
        config:
          text: >-
            {% if chinese.text and chinese.text == chinese.text | upper %}{{ chinese.text }}
            {%- else %}{% for call in chinese.calls if call.ok and call.tool == 'get_forecast' %}{{ call.result }}
            {%- else %}{{ '没有查到这个城市的天气。' if chinese.calls else '想查天气的话，请告诉我城市。' }}{% endfor %}{% endif %}
    edges:
      - {from: start, to: route}
      - {from: route, port: chinese, to: chinese}
      - {from: route, port: else, to: assistant}
      - {from: chinese, to: checked}
